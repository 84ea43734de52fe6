"""TLS files for tests on loopback."""

import trustme


def issue(folder, name="127.0.0.1"):
    """The files of a new authority, and of a certificate with its key that it signed for `name`."""
    folder.mkdir(parents=True, exist_ok=True)
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(folder / "own.pem")
    return str(folder / "authority.pem"), str(folder / "own.pem")
