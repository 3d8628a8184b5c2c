#!/bin/sh
# PostgreSQL with its default durability, under pgbench with four clients.
# figure: ^tps = ([0-9.]+)
# root: no
#
# To run a copy of this file, make it executable, and give this with sudo, or with a --user
# other than root:
#   pmbench run --prepare='./my.sh prepare' --figure='^tps = ([0-9.]+)' -- ./my.sh run
set -eu
for programs in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin; do PATH=$PATH:$programs; done
# The socket is in the working directory, whose own path may be too long for one.
export PGHOST=/proc/$$/cwd PGPORT=5432 PGUSER=pmbench PGDATABASE=postgres

serve() {
	pg_ctl --pgdata=data --wait --timeout=300 --options="-h '' -k $PGHOST" start
}

case $1 in
check)
	for program in initdb pg_ctl pgbench; do
		command -v $program >/dev/null && continue
		echo "$program is missing: install postgresql, or postgresql-server and -contrib on EL"
		exit 1
	done
	;;
prepare)
	initdb --pgdata=data --username=pmbench --auth=trust --no-locale --no-sync
	serve
	pgbench --initialize --quiet --scale="${PMBENCH_SCALE:-4}"
	pg_ctl --pgdata=data --wait --timeout=300 stop
	;;
run)
	serve
	pgbench --no-vacuum --client=4 --time="${PMBENCH_SECONDS:-10}"
	pg_ctl --pgdata=data --mode=immediate stop
	;;
esac
