#!/bin/sh
# Prepare this folder for Compose: new passwords in .env, and folders for the project and its backups.
set -eu
domain=${1:?Give the name that this machine is reached by: setup.sh fleet.example.org}
case $domain in *[!A-Za-z0-9.-]*)
  echo "Give a bare host name, such as fleet.example.org." >&2
  exit 1
esac
cd "$(dirname "$0")"
if [ -e .env ]; then
  echo ".env exists, and the database knows its passwords. Edit it instead." >&2
  exit 1
fi

umask 077
mkdir -p project backups
touch shoalcast.env
user="$(id -u):$(id -g)"
if [ "$(id -u)" = 0 ]; then
  user=10001:10001
  chown -R "$user" project backups
fi
secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }
cat > .env <<END
SHOALCAST_DOMAIN=$domain
SHOALCAST_USER=$user
SHOALCAST_DATABASE_PASSWORD=$(secret)
SHOALCAST_METRICS_TOKEN=$(secret)
POSTGRES_PASSWORD=$(secret)
GRAFANA_PASSWORD=$(secret)
END
echo "Wrote .env. Put shoalcast.toml in project/, and your accounts in shoalcast.env."
