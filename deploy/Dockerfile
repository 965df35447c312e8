# BASE needs pip. RUNTIME, which the image ends up on, needs only python3 and util-linux.
ARG BASE=python:3.12-slim
ARG RUNTIME=$BASE

FROM $BASE AS tools
# If set, packages come from deploy/wheels alone.
ARG OFFLINE
COPY deploy/wheels /wheels
RUN pip install ${OFFLINE:+--no-index} --find-links /wheels --target /tools uv

FROM $RUNTIME AS build
ARG OFFLINE
ARG EXTRAS
ARG PACKAGES
ENV VIRTUAL_ENV=/opt/spikeloop UV_FIND_LINKS=/wheels UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
COPY --from=tools /tools/bin/uv /usr/local/bin/
COPY deploy/wheels /wheels
WORKDIR /source
COPY pyproject.toml uv.lock ./
# ROS keeps some of its packages in the system's Python.
RUN uv venv --python python3 --system-site-packages $VIRTUAL_ENV \
    && uv export --frozen --no-dev --no-emit-project ${EXTRAS:+--extra=$EXTRAS} > locked.txt \
    && uv pip install ${OFFLINE:+--no-index} --require-hashes --requirements locked.txt
COPY LICENSE README.md ./
COPY protocol protocol
COPY ros2_adapter ros2_adapter
COPY services services
RUN uv pip install ${OFFLINE:+--no-index} . $PACKAGES

FROM $RUNTIME
COPY --from=build /opt/spikeloop /opt/spikeloop
ENV PATH=/opt/spikeloop/bin:$PATH HOME=/tmp XDG_CACHE_HOME=/var/cache/spikeloop
# Any user may write the cache: numba won't read it otherwise, and another CPU model adds to it.
RUN spikeloop sim --duration 0.1 --out /tmp/warm \
    && rm -r /tmp/warm \
    && chmod -R a+rwX $XDG_CACHE_HOME \
    && install -d -m 1777 /bus /project
COPY deploy/entrypoint.sh deploy/node.sh /usr/local/bin/
RUN chmod a+rx /usr/local/bin/entrypoint.sh /usr/local/bin/node.sh
ENV TMPDIR=/bus
WORKDIR /project
USER 10001:10001
ENTRYPOINT ["entrypoint.sh"]
CMD ["spikeloop", "run"]
