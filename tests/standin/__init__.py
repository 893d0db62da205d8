"""A stand-in for Copernicus Marine on a loopback port, serving the simulated ocean to the unmodified client.

`from standin.service import StandIn`. This file imports nothing, since every test run loads `standin.guard`.
"""
