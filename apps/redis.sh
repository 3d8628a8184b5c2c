#!/bin/sh
# Redis with appendfsync always, under redis-benchmark's SET with four clients.
# figure: SET: ([0-9.]+) requests per second
#
# To run a copy of this file, make it executable, and give:
#   pmbench run --figure='SET: ([0-9.]+) requests per second' -- ./my.sh run
#   pmbench tear --prepare='./my.sh tear-prepare' --check='./my.sh tear-check' -- ./my.sh tear-run
set -eu

# pmbench ends the server once this script has ended.
serve() {
	redis-server --port 0 --unixsocket socket --unixsocketperm 700 --dir . --save '' \
		--appendonly yes --appendfsync always &
	until redis-cli -s socket ping 2>/dev/null | grep -q PONG; do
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
	for program in redis-server redis-cli redis-benchmark; do
		command -v $program >/dev/null || { echo "$program is missing: install redis" && exit 1; }
	done
	;;
run)
	serve
	# It takes a count and no time, so the time holds only at 10,000 requests a second.
	redis-benchmark -s socket -t set -c 4 -d 200 -r 100000 -n $((${PMBENCH_SECONDS:-10} * 10000)) -q
	;;
tear-prepare)
	serve
	;;
tear-run)
	serve
	for i in $(seq 200); do
		[ "$(redis-cli -s socket rpush log "$(printf '%0700d' "$i")")" = "$i" ]
		echo committed
		[ "$i" != 100 ] || redis-cli -s socket bgrewriteaof
	done
	;;
tear-check)
	serve
	demand "$(redis-cli -s socket llen log)"
	;;
esac
