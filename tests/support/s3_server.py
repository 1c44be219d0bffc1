"""A real S3 server of the tests' own, on loopback: SeaweedFS, whose program is `weed`."""

import json
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import Session

from tests.support.running import eventually

BUCKET = "shop"
KEY, SECRET = "dummy-key", "dummy-secret"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


def s3_environment(port):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@contextmanager
def running_s3():
    """Gives a client, and the environment in which Likeness reaches the server's one bucket."""
    parts = ("master", "volume", "filer", "s3")
    flags = [f"-{part}.{port}" for part in parts for port in ("port", "port.grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    environment = s3_environment(ports["-s3.port"])
    client = Session().create_client(
        "s3",
        "us-east-1",
        endpoint_url=environment["AWS_ENDPOINT_URL"],
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
        config=Config(retries={"total_max_attempts": 1}, signature_version="s3v4"),
    )

    def ready():
        assert server.poll() is None, Path(home, "log").read_text()[-2000:]
        with suppress(BotoCoreError, ClientError):
            client.create_bucket(Bucket=BUCKET)
        with suppress(BotoCoreError, ClientError):
            return client.put_object(Bucket=BUCKET, Key="ready", Body=b"ready")

    with tempfile.TemporaryDirectory(prefix="s3-") as home, open(f"{home}/log", "w") as log:
        credentials = [{"accessKey": KEY, "secretKey": SECRET}]
        owner = {"name": "owner", "credentials": credentials, "actions": ["Admin", "Read", "Write"]}
        Path(home, "s3.json").write_text(json.dumps({"identities": [owner]}))
        line = [
            *("weed", "server", "-s3", f"-dir={home}", f"-s3.config={home}/s3.json"),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-s3.port.iceberg=0", "-master.peers=none", "-master.volumeSizeLimitMB=1000"),
            *("-volume.max=30", "-volume.minFreeSpace=0"),
            *(f"-{part}.localSocket={home}/{part}.sock" for part in ("filer", "s3")),
            *(f"{flag}={port}" for flag, port in ports.items()),
        ]
        with subprocess.Popen(line, cwd=home, stdout=log, stderr=log) as server:
            try:
                eventually(ready)
                yield client, environment
            finally:
                server.kill()
