"""Uploads a ride and prints the leaderboard round each effort: upload.py URL TOKEN FILE"""

import sys
from pathlib import Path

from trodden_client import AuthenticatedClient
from trodden_client.api.activities import upload_activity
from trodden_client.api.efforts import get_leaderboard
from trodden_client.models import Problem
from trodden_client.types import File

url, token, path = sys.argv[1:]
client = AuthenticatedClient(url, token)

with Path(path).open("rb") as ride:
    upload = upload_activity.sync(client=client, body=File(ride), visibility="public")
if isinstance(upload, Problem):
    sys.exit(upload.detail)

for effort in upload.efforts:
    print(f"{effort.segment_name}: rank {effort.rank}")
    board = get_leaderboard.sync(effort.segment_id, client=client, around=upload.athlete, limit=3)
    for row in board.items:
        print(f"  {row.rank}. {row.athlete} {row.elapsed_s:.1f} s")
