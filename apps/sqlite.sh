#!/bin/sh
# SQLite in WAL mode with synchronous=FULL, and one insert in each transaction.
# figure: ^([0-9.]+) transactions per second
#
# To run a copy of this file, make it executable, and give:
#   pmbench run --prepare='./my.sh prepare' --figure='^([0-9.]+) transactions' -- ./my.sh run
#   pmbench tear --prepare='./my.sh tear-prepare' --check='./my.sh tear-check' -- ./my.sh tear-run
set -eu

statements() {
	end=$(($(date +%s) + ${PMBENCH_SECONDS:-10}))
	echo 'pragma synchronous = full;'
	while [ "$(date +%s)" -le $end ]; do
		yes "insert into log values (julianday('now'), randomblob(200));" | head -n 2000
	done
	echo "select printf('%.1f transactions per second',
		(count(*) - 1) / (max(day) - min(day)) / 86400) from log;"
}

# usage: demand COUNT, which fails if more commits than that had been acknowledged before the cut
demand() {
	acknowledged=$(grep -c '^committed$' "$PMBENCH_PRINTED") || :
	[ "$1" -ge "$acknowledged" ] || { echo "$1 of $acknowledged commits are left" && exit 1; }
}

case $1 in
needs)
	command -v sqlite3 >/dev/null || { echo "sqlite3 is missing: install sqlite3, or sqlite on EL" && exit 1; }
	;;
prepare | tear-prepare)
	sqlite3 -init /dev/null data 'pragma journal_mode = wal; create table log (day, value);'
	;;
run)
	statements | sqlite3 -init /dev/null -bail data
	;;
tear-run)
	# Frequent checkpoints make it write over both its log and its pages.
	{
		echo 'pragma synchronous = full; pragma wal_autocheckpoint = 20;'
		yes "insert into log values (0, randomblob(200)); select 'committed';" | head -n 300
	} | sqlite3 -init /dev/null -bail data
	;;
tear-check)
	soundness=$(sqlite3 -init /dev/null data 'pragma integrity_check')
	[ "$soundness" = ok ] || { echo "$soundness" && exit 1; }
	demand "$(sqlite3 -init /dev/null data 'select count(*) from log')"
	;;
esac
