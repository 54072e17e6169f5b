"""The host's data stays as it was stored, even where it looks like the mark of an unset word."""

from course.cuda.source import Source
from course.simulator.host import programs
from course.system.child import Settings

PROGRAM = """
int main() {
    unsigned char* bytes = (unsigned char*)calloc(12, 1);
    unsigned short* shorts = (unsigned short*)calloc(6, 2);
    int wrong = 0;
    for (int number = 0; number < 256; number++) {
        bytes[4] = 0xa7, bytes[5] = 0xf3, bytes[6] = number, bytes[7] = 0x80;
        bytes[6] = 1;
        bytes[7] = 0x7f;
        wrong += bytes[4] != 0xa7 || bytes[5] != 0xf3;
        shorts[2] = 0xf3a7, shorts[3] = 0x8000 + number;
        shorts[3] = 9;
        wrong += shorts[2] != 0xf3a7;
    }
    printf("%d wrong", wrong);
    free(bytes), free(shorts);
}"""


def test_a_small_store_leaves_the_rest_of_its_word_alone():
    outcome = programs.run(Source(PROGRAM), Settings())[0]
    assert (outcome.stdout, outcome.findings, outcome.notes) == ("0 wrong", [], [])
