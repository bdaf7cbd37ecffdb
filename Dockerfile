FROM python:3.11-slim

WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --constraint requirements.txt . \
    && useradd --create-home earmark \
    && install -d -o earmark -g earmark /data

USER earmark
WORKDIR /data
ENV EARMARK_HOME=/data HF_HOME=/data/hub
VOLUME /data
EXPOSE 8000
CMD ["earmark", "serve", "--host", "0.0.0.0"]
