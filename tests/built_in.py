"""The built-in course, from which most tests take their exercises and answers."""

from course.authoring.known_answers import DODGE, known_answers
from course.authoring.loading import built_in_pack

COURSE = built_in_pack()


def right_and_wrong(exercise):
    return [answer for answer in known_answers(COURSE, exercise) if answer.sort != DODGE]
