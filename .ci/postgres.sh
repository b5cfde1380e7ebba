# Sourced by .ci/run. Starts a temporary PostgreSQL cluster on loopback, exports its connection
# string as ARBORET_POSTGRES, and removes the cluster when the shell exits.

postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
postgres_directory=$(mktemp -d)

# PostgreSQL does not run as root.
run_postgres_tool() {
    local as_owner=()
    [ "$(id -u)" != 0 ] || as_owner=(runuser -u postgres --)
    (cd "$postgres_directory" && "${as_owner[@]}" "$postgres_bin/$1" "${@:2}" >/dev/null)
}

stop_postgres() {
    run_postgres_tool pg_ctl stop --pgdata data --mode immediate || true
    rm -rf "$postgres_directory"
}

trap stop_postgres EXIT
postgres_password=$(python3 -c 'import secrets; print(secrets.token_hex())')
postgres_port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
echo "$postgres_password" >"$postgres_directory/password"
[ "$(id -u)" != 0 ] || chown -R postgres "$postgres_directory"
run_postgres_tool initdb --pgdata data --username arboret --pwfile password --auth scram-sha-256 \
    --encoding UTF8 --locale C.UTF-8 --no-sync
run_postgres_tool pg_ctl start --pgdata data --log log --wait --options \
    "-h 127.0.0.1 -p $postgres_port -k '' -c fsync=off -c timezone=America/New_York"
export ARBORET_POSTGRES=postgresql://arboret:$postgres_password@127.0.0.1:$postgres_port/postgres
