"""A small course, and the people who use it through an HTTP client."""

import re

from tests.lms.lti.platform import attribute
from tests.server.harness import API_TOKEN, PASSWORD

TOTAL = """\
---
title: Add them up
timeout: 1
---

What is the total of `counts`?

```python setup
counts = [3, 5, 34]
```

```python solution
sum(counts)  # the-model-answer
```

```python mistake hint="That is how many there are."
len(counts)
```
"""
REPORT = """\
---
title: A short report
---

Set `low` to the smallest count.

```python setup
counts = [3, 5, 34]
```

```python solution id=low expect=low
low = min(counts)
```

Set `high` to the largest count.

```python solution id=high expect=high points=2
high = max(counts)
```

Why is the mean above the median?

```text solution id=why points=3
One large count pulls it up.
```
"""
RIGHT, WRONG = "sum(counts)", "len(counts)"
HOOK = {"Authorization": f"Bearer {API_TOKEN}"}


def write_course(folder):
    folder.mkdir()
    (folder / "total.md").write_text(TOTAL)
    (folder / "report.md").write_text(REPORT)
    return folder


def hook(client, exercise="total", key=None, params=None, **body):
    headers = HOOK | ({"Idempotency-Key": key} if key else {})
    return client.post(f"/api/exercises/{exercise}/grade", json=body, headers=headers, params=params)


class Pupil:
    def __init__(self, client, token):
        self.client, self.headers = client, {"Authorization": f"Bearer {token}"}

    def call(self, method, path, body=None, key=None):
        headers = self.headers | ({"Idempotency-Key": key} if key else {})
        return self.client.request(method, f"/api/student/{path}", json=body, headers=headers)

    def submit(self, code=None, exercise="total", key=None, **body):
        return self.call("POST", f"exercises/{exercise}/submit", body or {"code": code}, key)

    def progress(self, exercise="total"):
        return next(row for row in self.call("GET", "progress").json()["exercises"] if row["id"] == exercise)


def pupil_from(client, signed_in):
    return Pupil(client, attribute(signed_in, "data-token"))


class Teacher:
    def __init__(self, client):
        self.client = client
        client.post("/instructor/sign-in", data={"password": PASSWORD})
        self.csrf = re.search(r'name="csrf" value="([^"]+)"', self.read(""))[1]

    def read(self, path):
        return self.client.get(f"/instructor{path}").raise_for_status().text

    def post(self, path, **fields):
        return self.client.post(f"/instructor{path}", data={"csrf": self.csrf, **fields})

    def join_path(self):
        return re.search(r"/join/\w+", self.read(""))[0]

    def id_of(self, name):
        return int(re.search(rf'/instructor/students/(\d+)">{re.escape(name)}<', self.read("/students"))[1])
