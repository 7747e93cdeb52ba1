#!/bin/sh
# Fills the folder that the containers and the host's `citestream` share ($1),
# and the one where Kafka finds its accounts ($2).
set -eu
umask 077
cd "$1"
mkdir -p blobs cache config sources

random() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }
[ -s config/password ] || random >config/password
[ -s config/kafka-password ] || random >config/kafka-password
password=$(cat config/password)
kafka_password=$(cat config/kafka-password)

cat >"$2/jaas.conf" <<END
KafkaServer {
  org.apache.kafka.common.security.plain.PlainLoginModule required
  username="citestream" password="$kafka_password" user_citestream="$kafka_password";
};
END
chown "$KAFKA_OWNER" "$2/jaas.conf"

cat >config/redis.conf <<END
requirepass $password
save ""
maxmemory 1gb
maxmemory-policy allkeys-lru
END

cat >config/worker.toml <<END
redis = "redis://:$password@redis:6379/0"
kafka_security = "SASL_PLAINTEXT"
kafka_mechanism = "PLAIN"
kafka_username = "citestream"
kafka_password = "$kafka_password"
END

cat >host.env <<END
export KAFKA=127.0.0.1:$KAFKA_PORT
export CITESTREAM_KAFKA=127.0.0.1:$KAFKA_PORT
export CITESTREAM_KAFKA_SECURITY=SASL_PLAINTEXT
export CITESTREAM_KAFKA_MECHANISM=PLAIN
export CITESTREAM_KAFKA_USERNAME=citestream
export CITESTREAM_KAFKA_PASSWORD=$kafka_password
export CITESTREAM_REDIS=redis://:$password@127.0.0.1:$REDIS_PORT/0
export CITESTREAM_BLOBS="\$PWD/docker-data/blobs"
END

echo '*' >.gitignore
chmod 700 .
chown "$OWNER" . blobs cache config config/* sources host.env .gitignore
