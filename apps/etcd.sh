#!/bin/sh
# One etcd member, which syncs its log for every put, and one client that puts in turn.
# figure: ^([0-9.]+) puts per second
#
# To run a copy of this file, make it executable, and give:
#   pmbench run --figure='^([0-9.]+) puts per second' -- ./my.sh run
set -eu

# usage: put COUNT
put() {
	curl --disable --silent --show-error --fail --fail-early --noproxy '*' --unix-socket client:0 \
		--data '{"key": "a2V5", "value": "dmFsdWU="}' "http://client/v3/kv/put?[1-$1]" >/dev/null
}

case $1 in
check)
	command -v etcd >/dev/null || { echo "etcd is missing: install etcd-server, or etcd on EL" && exit 1; }
	command -v curl >/dev/null || { echo "curl is missing: install curl" && exit 1; }
	;;
run)
	# Both sockets are files here. pmbench ends the server once this script has ended.
	etcd --data-dir=data --initial-cluster=default=unix://peer:0 \
		--listen-client-urls=unix://client:0 --advertise-client-urls=unix://client:0 \
		--listen-peer-urls=unix://peer:0 --initial-advertise-peer-urls=unix://peer:0 &
	until put 1 2>/dev/null; do
		kill -0 $!
		sleep 0.1
	done
	start=$(date +%s.%N) end=$(($(date +%s) + ${PMBENCH_SECONDS:-10})) puts=0
	while [ "$(date +%s)" -le $end ]; do
		put 500
		puts=$((puts + 500))
	done
	LC_ALL=C awk "BEGIN { printf \"%.1f puts per second\n\", $puts / ($(date +%s.%N) - $start) }"
	;;
esac
