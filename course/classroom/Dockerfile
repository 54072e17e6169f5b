# A grader for instructors on macOS or Windows. docs/instructors.md has the commands.
# It stays root: where Docker's kernel has no Landlock, that is what lets it jail students' code.
FROM python:3.12-slim-bookworm

RUN apt-get update \
 && apt-get install -y --no-install-recommends libseccomp2 \
 && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /source/
COPY course /source/course
COPY kernels /source/kernels
COPY notebooks /source/notebooks
COPY solutions /source/solutions

# One layer, so that the jail's hard links take no room.
ENV COURSE_CACHE=/var/cache/course
RUN pip install --no-cache-dir /source \
 && python -m course.jupyter.warm_up \
 && python -c "from course.classroom import sandbox; sandbox.prepare_jail()"

WORKDIR /class
ENTRYPOINT ["course"]
