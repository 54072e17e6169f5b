# Python for a learner who can install nothing. devcontainer.json installs the course from the clone.
FROM python:3.12-slim-bookworm

RUN apt-get update \
 && apt-get install -y --no-install-recommends git libseccomp2 make \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --shell /bin/bash learner

# Outside the clone, whose own .venv may belong to another system.
USER learner
RUN python -m venv /home/learner/venv
ENV PATH=/home/learner/venv/bin:$PATH
