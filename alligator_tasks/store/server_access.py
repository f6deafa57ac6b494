"""How the embedded server is closed to other users of the machine.

It asks for a generated password. But it can only be given its first account while it is not asking for
one, so a new database spends its first run behind a client certificate instead. That leaves no moment at
which it is open, and saves a second start.
"""

import os
from pathlib import Path
from urllib.parse import quote

from alligator_tasks.store.server_folder import ServerFolder, write_private

HOST = "127.0.0.1"
_USER = "alligator"


class PasswordAccess:
    """Access to a database that has its account."""

    def __init__(self, folder: ServerFolder) -> None:
        self._password = folder.password.read_text()
        self.server_options = ["--auth"]

    def uri(self, port: int) -> str:
        return f"mongodb://{_USER}:{self._password}@{HOST}:{port}/?authMechanism=SCRAM-SHA-256"


class CertificateAccess:
    """Access to a database that has no account yet, by one certificate that both ends present."""

    def __init__(self, folder: ServerFolder, certificate_path: Path) -> None:
        write_private(folder.certificate, _self_signed_certificate())
        self._folder = folder
        self._quoted_path = quote(os.fsencode(certificate_path), safe="")
        self.server_options = ["--tls-require-client-cert"]
        for option in ("--tls-cert-file", "--tls-key-file", "--tls-ca-file"):
            self.server_options += [option, str(folder.certificate)]

    def uri(self, port: int) -> str:
        pem = self._quoted_path
        return f"mongodb://{HOST}:{port}/?tls=true&tlsCAFile={pem}&tlsCertificateKeyFile={pem}"

    def create_account(self, port: int) -> None:
        """Set up the password for later runs. If this fails, the next run uses a certificate again."""
        import secrets

        from pymongo import MongoClient
        from pymongo.errors import PyMongoError

        password = secrets.token_hex(32)
        client: MongoClient[dict[str, object]]
        try:
            with MongoClient(self.uri(port), timeoutMS=2000) as client:
                # The account is there already if its password file was lost.
                if client.admin.command("usersInfo", _USER)["users"]:
                    client.admin.command("dropUser", _USER)
                client.admin.command("createUser", _USER, pwd=password, roles=["root"])
            write_private(self._folder.password, password)
        except (PyMongoError, OSError) as error:
            print(f"the account was not created: {error}", flush=True)


def _self_signed_certificate() -> str:
    """A new private key and its certificate for the loopback address, in PEM."""
    from datetime import UTC, datetime, timedelta
    from ipaddress import ip_address

    from cryptography import x509
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, _USER)])
    # The key is replaced at the next start, so the dates need only never get in the way.
    now, margin = datetime.now(UTC), timedelta(days=3650)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - margin)
        .not_valid_after(now + margin)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(HOST))]), critical=False)
        .sign(key, SHA256())
    )
    private_key = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return (private_key + certificate.public_bytes(Encoding.PEM)).decode()
