"""Telling a refusal, which no wait will mend, from an outage.

When aiokafka cannot connect it logs the cause and drops it, so we connect once more to hear it.
Only a broker's own answer counts as a refusal: one that is starting gives none.
"""

import asyncio
import ssl
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Any

from aiokafka import errors
from aiokafka.conn import OAuthAuthenticator, collect_hosts, create_conn
from aiokafka.protocol.admin import SaslAuthenticateRequest, SaslHandShakeRequest
from aiokafka.protocol.metadata import MetadataRequest

from ....schemas.errors import CitestreamError

Options = Mapping[str, Any]

_DENIALS = (
    errors.ClusterAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.TopicAuthorizationFailedError,
)
REFUSALS = (
    *_DENIALS,
    errors.InvalidConfigurationError,
    errors.InvalidPartitionsError,
    errors.InvalidRequestError,
    errors.InvalidTopicError,
    errors.PolicyViolationError,
)

_FAILURES = (errors.KafkaError, OSError)
_TIMEOUT_MS = 5000


def refused(brokers: str | None, reason: str | Exception) -> CitestreamError:
    if isinstance(reason, _DENIALS):
        reason = f"{str(reason).rstrip('.')}. Check the account's ACLs."
    return CitestreamError("kafka_refused", f"Kafka at {brokers} refuses: {reason}")


async def check_login(options: Options) -> None:
    """Unless a broker lets us in, raise one's refusal, or else why it cannot be reached."""
    brokers = options["bootstrap_servers"]
    answers = await asyncio.gather(
        *(_try_login(options, host, port) for host, port, _ in collect_hosts(brokers)),
        return_exceptions=True,
    )
    if None in answers:
        return
    for answer in answers:
        if isinstance(answer, str):
            raise refused(",".join(brokers), answer)
    raise next(answer for answer in answers if isinstance(answer, BaseException))


async def _try_login(options: Options, host: str, port: int) -> str | None:
    """Why this broker refuses us, or None if it does not."""
    login = {k: v for k, v in options.items() if k.startswith(("security_", "ssl_", "sasl_"))}
    try:
        with closing(await create_conn(host, port, request_timeout_ms=_TIMEOUT_MS, **login)) as to:
            cluster: Any = await to.send(MetadataRequest([]))
            if not cluster.brokers:  # After a bad token, it gives one such answer and hangs up.
                raise errors.KafkaUnavailableError("no broker is ready yet")
    except errors.SaslAuthenticationFailed as error:
        return f"{error.args[0]}. Check the account in CITESTREAM_KAFKA_*."
    except (errors.KafkaError, ssl.SSLError, ConnectionResetError) as error:
        if fault := _tls_fault(error):
            return f"{fault}. Check CITESTREAM_KAFKA_CA_FILE, _CERT_FILE and _KEY_FILE."
        for question in (_sasl_mismatch, _tls_mismatch):
            with suppress(*_FAILURES):
                if reason := await question(options, host, port):
                    return reason
        raise
    return None


def _tls_fault(error: BaseException) -> str | None:
    # Under TLS 1.3, a broker's verdict on our certificate comes with the first read.
    cause = error.__cause__ if isinstance(error, errors.KafkaError) else error
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"Its certificate is not trusted: {cause.verify_message.rstrip('.')}"
    alert = getattr(cause, "reason", None) or ""
    if "ALERT" in alert and any(word in alert for word in ("CERTIFICATE", "_CA", "HANDSHAKE")):
        return f"It does not accept our TLS connection: {alert}"
    return None


async def _sasl_mismatch(options: Options, host: str, port: int) -> str | None:
    ours = options.get("sasl_mechanism")
    with closing(await _connect(host, port, options.get("ssl_context"))) as broker:
        theirs = (await broker.send(SaslHandShakeRequest(ours or "PLAIN"))).enabled_mechanisms
        if ours and not theirs:
            return "It takes no SASL on this port. Check CITESTREAM_KAFKA_SECURITY."
        if theirs and ours not in theirs:
            return (
                f"It takes SASL with {' or '.join(sorted(theirs))}, and we offer {ours or 'none'}. "
                "Check CITESTREAM_KAFKA_SECURITY and _MECHANISM."
            )
        if tokens := options.get("sasl_oauth_token_provider"):
            # A bad token is answered with a challenge, which aiokafka takes for a welcome.
            step: Any = await OAuthAuthenticator(sasl_oauth_token_provider=tokens).step(None)
            if challenge := (await broker.send(SaslAuthenticateRequest(step[0]))).sasl_auth_bytes:
                return f"The token is not accepted: {challenge.decode(errors='replace')}"
    return None


async def _tls_mismatch(options: Options, host: str, port: int) -> str | None:
    """Whether it answers with TLS where we have none, or the reverse. No account is sent."""
    other = None if options.get("ssl_context") else ssl.create_default_context()
    try:
        (await _connect(host, port, other)).close()
    except _FAILURES as error:
        if not _tls_fault(error):
            raise
    return f"It {'needs' if other else 'takes no'} TLS here. Check CITESTREAM_KAFKA_SECURITY."


async def _connect(host: str, port: int, tls: ssl.SSLContext | None) -> Any:
    security = "SSL" if tls else "PLAINTEXT"
    return await create_conn(
        host, port, security_protocol=security, ssl_context=tls, request_timeout_ms=_TIMEOUT_MS
    )
