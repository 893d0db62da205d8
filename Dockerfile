FROM python:3.13-slim-trixie AS build
COPY . /source
RUN python -m venv --without-pip /opt/shoalcast \
    && python -m pip wheel --no-cache-dir --no-deps --wheel-dir /wheels /source \
    && python -m pip --python /opt/shoalcast/bin/python install --no-cache-dir \
        --constraint /source/constraints.txt /wheels/shoalcast-*.whl

FROM python:3.13-slim-trixie
# LightGBM's wheel links to the first, and rasterio's to the second.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 libexpat1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /tmp shoalcast \
    && install -d -o shoalcast -g shoalcast -m 700 /project
COPY --from=build /opt/shoalcast /opt/shoalcast
# Caches go to a volume, so the root may be read-only and any user may run this. Downloads are too large for a tmpfs.
ENV PATH=/opt/shoalcast/bin:$PATH \
    HOME=/tmp \
    NUMBA_CACHE_DIR=/tmp/numba \
    MPLCONFIGDIR=/tmp/matplotlib \
    PYTHONUNBUFFERED=1
VOLUME /tmp
USER 10001:10001
WORKDIR /project
EXPOSE 8000
ENTRYPOINT ["shoalcast"]
CMD ["serve", "--host", "0.0.0.0"]
