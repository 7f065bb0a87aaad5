"""A cluster's credentials, by which its members know each other over TLS.

They are one certificate and its key, which every member has, and the authority that signed them.
The authority's own key is never written, so it can sign nothing else.
"""

import datetime
import os
from pathlib import Path
from typing import Any, NamedTuple

from numbatf.graph import errors
from numbatf.support.extras import distributed

SETTING = "NUMBATF_CLUSTER_CREDENTIALS"
MEMBER = "member.numbatf.invalid"
"""The name in the certificate. Clients expect it in place of a host's name."""
ADVICE = (
    "Make them once with `numbatf credentials FOLDER`, copy that folder to each machine, and "
    f"name it in the environment variable {SETTING}."
)
_FILES = "authority.pem", "member.key", "member.pem"


class Credentials(NamedTuple):
    authority: bytes
    key: bytes
    certificate: bytes


def load() -> Credentials | None:
    """Those in the folder that the environment names, if it names one."""
    if not (folder := os.environ.get(SETTING)):
        return None
    paths = [Path(folder, name) for name in _FILES]
    try:
        found = Credentials(*(path.read_bytes() for path in paths))
    except OSError as error:
        text = f"{SETTING} does not lead to credentials: {error}. {ADVICE}"
        raise errors.NotFoundError(None, None, text) from None
    if os.name == "posix" and paths[1].stat().st_mode & 0o077:
        text = f"Other users may read the cluster's key. Run `chmod 600 {paths[1]}`."
        raise errors.PermissionDeniedError(None, None, text)
    return found


def make(folder: Path, days: int = 365) -> None:
    """Writes new credentials that only this user can read. It overwrites nothing."""
    x509, curves, hashes, forms = (
        distributed(f"cryptography.{name}")
        for name in (
            "x509",
            "hazmat.primitives.asymmetric.ec",
            "hazmat.primitives.hashes",
            "hazmat.primitives.serialization",
        )
    )
    if not 1 <= days <= 36500:
        raise ValueError(f"Credentials may last from 1 to 36500 days, not {days}")
    for name in _FILES:
        if (folder / name).exists():
            raise FileExistsError(f"{folder} has credentials already. Choose a new folder")
    signer, key = (curves.generate_private_key(curves.SECP256R1()) for _ in range(2))
    now, pem = datetime.datetime.now(datetime.UTC), forms.Encoding.PEM
    issuer = x509.Name.from_rfc4514_string(f"CN=numbatf cluster {os.urandom(8).hex()}")

    def certificate(subject: Any, own: Any, extension: Any) -> bytes:
        # Clocks differ, so it is valid from yesterday.
        span = now - datetime.timedelta(1), now + datetime.timedelta(days)
        serial = x509.random_serial_number()
        builder = x509.CertificateBuilder(issuer, subject, own.public_key(), serial, *span)
        signed = builder.add_extension(extension, own is signer).sign(signer, hashes.SHA256())
        return signed.public_bytes(pem)

    member = x509.Name.from_rfc4514_string(f"CN={MEMBER}")
    contents = Credentials(
        certificate(issuer, signer, x509.BasicConstraints(True, 0)),
        key.private_bytes(pem, forms.PrivateFormat.PKCS8, forms.NoEncryption()),
        certificate(member, key, x509.SubjectAlternativeName([x509.DNSName(MEMBER)])),
    )
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for name, content in zip(_FILES, contents, strict=True):
        with open(folder / name, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as f:
            f.write(content)
