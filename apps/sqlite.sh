#!/bin/sh
# SQLite in WAL mode with synchronous=FULL, and one insert in each transaction.
# figure: ^([0-9.]+) transactions per second
#
# To run a copy of this file, make it executable, and give:
#   pmbench run --prepare='./my.sh prepare' --figure='^([0-9.]+) transactions' -- ./my.sh run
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

case $1 in
check)
	command -v sqlite3 >/dev/null || { echo "sqlite3 is missing: install sqlite3, or sqlite on EL" && exit 1; }
	;;
prepare)
	sqlite3 -init /dev/null data 'pragma journal_mode = wal; create table log (day, value);'
	;;
run)
	statements | sqlite3 -init /dev/null -bail data
	;;
esac
