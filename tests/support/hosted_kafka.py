"""A broker as a provider runs one: TLS, SASL, ACLs and a policy on topics."""

import asyncio
import base64
import json
import subprocess
import time
from contextlib import closing
from dataclasses import replace

from aiokafka.conn import create_conn
from aiokafka.protocol.admin import CreateAclsRequest, DescribeAclsRequest

from citestream.streams.embedded.home import LOOPBACK
from tests.support.services import Certificates, SecureKafka, free_port

#: Topics under `hosted.` get no say in their segments, and those under `brief.` must expire.
POLICY = """
import java.util.*;
import org.apache.kafka.common.errors.PolicyViolationException;

public class Policy implements org.apache.kafka.server.policy.CreateTopicPolicy {
  public void validate(RequestMetadata request) {
    var allowed = Set.of("cleanup.policy", "retention.ms", "message.timestamp.type");
    if (request.topic().startsWith("hosted.") && !allowed.containsAll(request.configs().keySet()))
      throw new PolicyViolationException("Not in your plan");
    if (request.topic().startsWith("brief.") && "-1".equals(request.configs().get("retention.ms")))
      throw new PolicyViolationException("Records are kept for a week at most");
  }
  public void configure(Map<String, ?> configs) {}
  public void close() {}
}
"""
_OPERATIONS = {
    "Read": 3,
    "Write": 4,
    "Create": 5,
    "Delete": 6,
    "Describe": 8,
    "DescribeConfigs": 10,
}
_KINDS, _PREFIXED, _ALLOW = {"topic": 2, "group": 3}, 4, 3
_MODULES = "org.apache.kafka.common.security"


class HostedKafka(SecureKafka):
    """`username` may do anything, and `USERS` what they are allowed. All have one password.

    `mutual_address` takes only clients with a certificate, such as `certificates.server_file`.
    """

    USERS = ("limited", "leaver")

    def __init__(self, folder):
        super().__init__(folder)
        (self.folder / "clients").mkdir()
        self.certificates = Certificates(self.folder / "clients")
        self.mutual_address = f"{LOOPBACK}:{free_port()}"
        for name in ("listeners", "advertised.listeners"):
            self.config[name] += f",MUTUAL://{self.mutual_address}"
        self.config["listener.security.protocol.map"] += ",MUTUAL:SSL"
        self.config |= {
            "listener.name.mutual.ssl.client.auth": "required",
            "listener.name.mutual.ssl.truststore.type": "PEM",
            "listener.name.mutual.ssl.truststore.location": "clients/ca.pem",
            "listener.name.secure.sasl.enabled.mechanisms": "SCRAM-SHA-512,PLAIN,OAUTHBEARER",
            "listener.name.secure.oauthbearer.sasl.jaas.config": (
                f"{_MODULES}.oauthbearer.OAuthBearerLoginModule required "
                'unsecuredLoginStringClaim_sub="broker";'
            ),
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:ANONYMOUS;User:{self.username}",
        }
        self.admit(self.USERS)

    def admit(self, users):
        """From the next start on."""
        accounts = " ".join(f'user_{name}="{self.password}"' for name in (self.username, *users))
        self.config["listener.name.secure.plain.sasl.jaas.config"] = (
            f"{_MODULES}.plain.PlainLoginModule required {accounts};"
        )

    def settings_of(self, user):
        return self.settings | {"kafka_mechanism": "PLAIN", "kafka_username": user}

    def launch(self):
        launch = super().launch()
        command = [part for part in launch.command if "ArchiveClassesAtExit" not in part]
        at = command.index("-cp") + 1
        if not (self.folder / "Policy.class").exists():
            (self.folder / "Policy.java").write_text(POLICY)
            compiler = ["javac", "-proc:none", "-cp", command[at], "Policy.java"]
            subprocess.run(compiler, cwd=self.folder, check=True)
        command[at] += ":."
        command += ["--override", "create.topic.policy.class.name=Policy"]
        return replace(launch, command=command, leaves={})

    async def allow(self, user, kind, prefix, *operations):
        with closing(await create_conn(LOOPBACK, self.port)) as broker:
            for operation in map(_OPERATIONS.get, operations):
                acl = _KINDS[kind], prefix, _PREFIXED, f"User:{user}", "*", operation, _ALLOW
                assert (await broker.send(CreateAclsRequest(*acl))).creation_responses[0][0] == 0
                while not (await broker.send(DescribeAclsRequest(*acl))).resources:
                    await asyncio.sleep(0.05)  # The broker hears of it from the controller.


def token(lasting=3600):
    """An unsigned token, which is what Kafka's own validator takes."""
    now = int(time.time())
    claims = {"sub": HostedKafka.username, "iat": now - 7200, "exp": now + lasting}
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims))
    return "".join(base64.urlsafe_b64encode(part).decode().rstrip("=") + "." for part in parts)


class Provider:
    """As aiokafka's manual writes one."""

    async def token(self):
        return token()


def expired_token():
    return token(lasting=-3600)


def token_with_expiry():
    return token(), 3600


def no_token():
    raise ConnectionError("https://issuer/?secret=hunter2")
