#!/bin/sh
# Redis with appendfsync always, under redis-benchmark's SET with four clients.
# figure: SET: ([0-9.]+) requests per second
#
# To run a copy of this file, make it executable, and give:
#   pmbench run --figure='SET: ([0-9.]+) requests per second' -- ./my.sh run
set -eu

case $1 in
check)
	for program in redis-server redis-cli redis-benchmark; do
		command -v $program >/dev/null || { echo "$program is missing: install redis" && exit 1; }
	done
	;;
run)
	# pmbench ends the server once this script has ended.
	redis-server --port 0 --unixsocket socket --unixsocketperm 700 --dir . --save '' \
		--appendonly yes --appendfsync always &
	until redis-cli -s socket ping 2>/dev/null | grep -q PONG; do
		kill -0 $!
		sleep 0.1
	done
	# It takes a count and no time, so the time holds only at 10,000 requests a second.
	redis-benchmark -s socket -t set -c 4 -d 200 -r 100000 -n $((${PMBENCH_SECONDS:-10} * 10000)) -q
	;;
esac
