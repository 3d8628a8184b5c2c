#!/bin/sh
# One etcd member, which syncs its log for every put, and one client that puts in turn.
# figure: ^([0-9.]+) puts per second
#
# To run a copy of this file, make it executable, and give:
#   pmbench run --figure='^([0-9.]+) puts per second' -- ./my.sh run
#   pmbench tear --prepare='./my.sh tear-prepare' --check='./my.sh tear-check' -- ./my.sh tear-run
set -eu

# usage: call PATH JSON
call() {
	curl --disable --silent --show-error --fail --fail-early --noproxy '*' --unix-socket client:0 \
		--data "$2" "http://client/v3/kv/$1"
}

# usage: put COUNT [VALUE]
put() {
	call "put?[1-$1]" "{\"key\": \"a2V5\", \"value\": \"${2:-dmFsdWU=}\"}" >/dev/null
}

# Both sockets are files here. pmbench ends the server once this script has ended.
serve() {
	etcd --data-dir=data --initial-cluster=default=unix://peer:0 \
		--listen-client-urls=unix://client:0 --advertise-client-urls=unix://client:0 \
		--listen-peer-urls=unix://peer:0 --initial-advertise-peer-urls=unix://peer:0 "$@" &
	until call range '{"key": "a2V5"}' >/dev/null 2>&1; do
		kill -0 $!
		sleep 0.05
	done
}

# usage: demand COUNT, which fails if more commits than that had been acknowledged before the cut
demand() {
	acknowledged=$(grep -c '^committed$' "$PMBENCH_PRINTED") || :
	[ "$1" -ge "$acknowledged" ] || { echo "$1 of $acknowledged commits are left" && exit 1; }
}

case $1 in
needs)
	command -v etcd >/dev/null || { echo "etcd is missing: install etcd-server, or etcd on EL" && exit 1; }
	command -v curl >/dev/null || { echo "curl is missing: install curl" && exit 1; }
	;;
run)
	serve
	start=$(date +%s.%N) end=$(($(date +%s) + ${PMBENCH_SECONDS:-10})) puts=0
	while [ "$(date +%s)" -le $end ]; do
		put 500
		puts=$((puts + 500))
	done
	LC_ALL=C awk "BEGIN { printf \"%.1f puts per second\n\", $puts / ($(date +%s.%N) - $start) }"
	;;
tear-prepare)
	serve
	;;
tear-run)
	serve
	for i in $(seq 100); do
		put 1 "$(printf '%0300d' "$i" | base64 --wrap=0)"
		echo committed
	done
	;;
tear-check)
	# A lone member need not wait for an election. A key's version counts its puts.
	serve --heartbeat-interval=10 --election-timeout=50
	puts=$(call range '{"key": "a2V5"}' | sed -n 's/.*"version":"\([0-9]*\)".*/\1/p')
	demand "${puts:-0}"
	;;
esac
