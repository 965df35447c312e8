#!/bin/sh
# Takes the arguments of `spikeloop serve`. The plant also prints the summary and writes the report.
set -u

node=$1
set -- spikeloop serve "$@" ${CPU:+"--cpu=$CPU"}

# A controller holds this lock for as long as its part of the record is open.
if [ "$node" != plant ]; then
    exec flock --shared --no-fork "$TMPDIR" "$@"
fi

# A shell handles a signal at once only while it is in `wait`.
stoppable() {
    "$@" &
    wait $!
}
trap 'kill ${!:-} 2>/dev/null; wait; exit 143' INT TERM

started=$(mktemp)
trap 'rm -f "$started"' EXIT
stoppable "$@"
status=$?

manifest=$(find runs/ -path '*/plant/manifest.json' -newer "$started" 2>/dev/null | sort | tail -n 1)
if [ -n "$manifest" ]; then
    run=${manifest%/plant/manifest.json}
    stoppable flock --wait 10 "$TMPDIR" true
    stoppable spikeloop summary "$run" && stoppable spikeloop report "$run" || exit
fi
exit $status
