"""Networks in the service, for tests and benchmarks."""


def import_network(api, extract, name=None):
    """The network's id, once all the jobs that it causes have ended."""
    job = api.wait(api.post("/v1/networks", extract, **({"name": name} if name else {})))
    api.settle()
    return job["result"]["network_id"]
