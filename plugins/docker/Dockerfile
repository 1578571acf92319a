# From the repository's root: docker build -f plugins/docker/Dockerfile -t vcf-annotate:0.2.0 .
FROM python:3.14-slim AS build
WORKDIR /source
COPY LICENSE README.md pyproject.toml setup.cfg ./
COPY annotator annotator
COPY precompute precompute
RUN python -m venv /opt/vcf-annotate && /opt/vcf-annotate/bin/pip install --no-cache-dir .

FROM python:3.14-slim
# Nextflow measures its tasks with ps.
RUN apt-get update && apt-get install -y --no-install-recommends procps \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/vcf-annotate /opt/vcf-annotate
ENV PATH=/opt/vcf-annotate/bin:$PATH
RUN vcf-annotate lookup TP53:p.R175H
# No ENTRYPOINT: workflow engines start a shell.
CMD ["vcf-annotate", "--help"]
