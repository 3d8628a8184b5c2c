#!/bin/sh
# PostgreSQL with its default durability, under pgbench with four clients.
# figure: ^tps = ([0-9.]+)
# root: no
#
# To run a copy of this file, make it executable, and give this with sudo, or with a --user
# other than root:
#   pmbench run --prepare='./my.sh prepare' --figure='^tps = ([0-9.]+)' -- ./my.sh run
#   pmbench tear --prepare='./my.sh tear-prepare' --check='./my.sh tear-check' -- ./my.sh tear-run
set -eu
for programs in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin; do PATH=$PATH:$programs; done
# The socket is in the working directory, whose own path may be too long for one.
export PGHOST=/proc/$$/cwd PGPORT=5432 PGUSER=pmbench PGDATABASE=postgres

serve() {
	pg_ctl --pgdata=data --wait --timeout=300 --options="-h '' -k .." start
}

# usage: demand COUNT, which fails if more commits than that had been acknowledged before the cut
demand() {
	acknowledged=$(grep -c '^committed$' "$PMBENCH_PRINTED") || :
	[ "$1" -ge "$acknowledged" ] || { echo "$1 of $acknowledged commits are left" && exit 1; }
}

case $1 in
needs)
	for program in initdb pg_ctl pgbench postgres psql; do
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
tear-prepare)
	initdb --pgdata=data --username=pmbench --auth=trust --no-locale --no-sync --wal-segsize=1
	echo 'create table log (id serial primary key, value text)' | postgres --single -D data postgres
	;;
tear-run)
	serve
	for _ in 1 2 3; do
		yes "insert into log (value) values (repeat(md5(random()::text), 6));
			select 'committed';" | head -n 200
		echo 'checkpoint;'
	done | psql --no-psqlrc --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1
	pg_ctl --pgdata=data --wait --timeout=300 stop
	;;
tear-check)
	# It recovers as a server would, and then counts the rows that its index leads to.
	rm -f data/postmaster.pid
	rows=$(postgres --single -D data -c fsync=off -c exit_on_error=on -c enable_seqscan=off postgres <<-END
		select count(value) from log where id > 0
	END
	)
	demand "$(echo "$rows" | sed -n 's/.*count = "\([0-9]*\)".*/\1/p')"
	;;
esac
