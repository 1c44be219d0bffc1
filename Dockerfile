FROM python:3.12-slim

# With `--build-arg EXTRAS=dask,postgresql,torch`, it can also train and use a GPU, for 5 GB more.
ARG EXTRAS=dask,postgresql
WORKDIR /source
COPY . .
RUN python -m venv /opt/likeness
RUN /opt/likeness/bin/pip install --no-cache-dir ".[$EXTRAS]"
# Open to any user id, so that the container can run as whoever owns the photos.
RUN install -d -m 1777 /data

ENV PATH=/opt/likeness/bin:$PATH \
    USER=likeness \
    HOME=/data/home \
    HF_HOME=/data/downloads \
    LIKENESS_CACHE=/data/cache \
    LIKENESS_LIBRARY=/data/library
USER 1000:1000
WORKDIR /data
EXPOSE 8000
CMD ["likeness", "serve", "/photos", "--host", "0.0.0.0", "--port", "8000"]
