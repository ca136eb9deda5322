"""Benchmarks the evaluation: python -m haggler.scripts.bench.evaluation [throughput] [scale] [variance]"""

import asyncio
import json
import multiprocessing
import os
import re
import resource
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

LATENCY, IN_FLIGHT, API_GAMES = 0.2, 64, 2000
SCRIPTED_GAMES = 100_000
REPLY = "<thought>Hm.</thought><target>{}</target><talk>It is worth it.</talk><action>[SELL] {}</action>"


def evaluate(out: Path, *words: object) -> tuple[float, float]:
    """Runs the real command, and returns its seconds and its peak memory in MiB."""
    command = [sys.executable, "-c", "from haggler.scripts.cli import main; main()", "eval", *words, "--out", out]
    start, process = time.perf_counter(), subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the evaluation failed")
    return time.perf_counter() - start, peak_mib(usage)


def peak_mib(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def serve(listener: socket.socket, log: Any) -> None:
    """Asks list price, after a wait. Bare asyncio, so that the server takes little of the machine."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while (line := await reader.readline()) and (head := line + await reader.readuntil(b"\r\n\r\n")):
            length = int(head.lower().split(b"content-length:")[1].split()[0])
            messages, arrived = json.loads(await reader.readexactly(length))["messages"], time.monotonic()
            price = re.findall(r"List price: (\S+)\.", messages[1]["content"])[0]
            buyer = re.findall("Standing bids: (Buyer .)", messages[-1]["content"])[0]
            body = json.dumps({"choices": [{"message": {"content": REPLY.format(buyer, price)}}]})
            await asyncio.sleep(LATENCY)
            writer.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            log[:] = [log[0] + 1, log[1] or arrived, time.monotonic()]

    async def forever() -> None:
        await (await asyncio.start_server(answer, sock=listener)).serve_forever()

    asyncio.run(forever())


def throughput(out: Path) -> None:
    log = multiprocessing.Array("d", 3)  # calls, first arrival, last answer
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.Process(target=serve, args=(listener, log), daemon=True)
        server.start()
        player = f"api:bench@http://127.0.0.1:{listener.getsockname()[1]}/v1"
        seconds, _ = evaluate(out, player, "--told", "no", "--episodes", API_GAMES, "--concurrency", IN_FLIGHT)
        server.terminate()
    calls, first, last = log[:]
    ideal = calls * LATENCY / IN_FLIGHT
    print(
        f"{calls:,.0f} calls at {LATENCY} s, {IN_FLIGHT} in flight: {ideal / (last - first):.0%} of the ideal rate "
        f"from first call to last, and {ideal / seconds:.0%} with start-up and the report ({seconds:.0f} s)"
    )


def scale(out: Path) -> None:
    seconds, memory = evaluate(out, "probe", "--episodes", SCRIPTED_GAMES)
    size = (out / "report.html").stat().st_size / 1e6
    print(f"{SCRIPTED_GAMES:,} graded games: {seconds:.0f} s, {memory:.0f} MiB at the peak, a report of {size:.2f} MB")


def variance(out: Path) -> None:
    evaluate(out, "fixed:100", "best-fixed", "schedule", "probe", "--episodes", 1000)
    for result in json.loads((out / "summary.json").read_text())["results"]:
        plain, graded = (result[f"{key}_interval"] for key in ("share_of_optimum", "graded_share"))
        times = ((plain[1] - plain[0]) / (graded[1] - graded[0])) ** 2
        print(f"{result['player']}: the graded share needs {times:.1f} times fewer games for the same interval")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (throughput, scale, variance)}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
