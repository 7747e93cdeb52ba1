#!/bin/sh
# Fills the folder that the containers and the host's `citestream` share.
set -eu
umask 077
cd "$1"
mkdir -p blobs cache config sources

[ -s config/password ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >config/password
password=$(cat config/password)

cat >config/redis.conf <<END
requirepass $password
save ""
maxmemory 1gb
maxmemory-policy allkeys-lru
END

echo "redis = \"redis://:$password@redis:6379/0\"" >config/worker.toml

cat >host.env <<END
export CITESTREAM_KAFKA=127.0.0.1:$KAFKA_PORT
export CITESTREAM_REDIS=redis://:$password@127.0.0.1:$REDIS_PORT/0
export CITESTREAM_BLOBS="\$PWD/docker-data/blobs"
END

echo '*' >.gitignore
chmod 700 .
chown "$OWNER" . blobs cache config config/* sources host.env .gitignore
