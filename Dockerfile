FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE NOTICE /tmp/facepad/
COPY src /tmp/facepad/src
RUN pip install --no-cache-dir "/tmp/facepad[serve,fit]" \
    && rm -r /tmp/facepad \
    && useradd --uid 10001 --no-create-home facepad

USER 10001
EXPOSE 8000
# Listening beyond loopback needs a key: docker run -e FACEPAD_API_KEY ...
ENTRYPOINT ["facepad", "serve", "--host", "0.0.0.0"]
