"""The drawings of lesson 12."""

from course.views.drawings.canvas import (
    GREY,
    PALE_BLUE,
    PALE_GREEN,
    PALE_GREY,
    PALE_RED,
    PALE_YELLOW,
    RED,
    SMALL,
    Area,
    Drawing,
)


def gpu_multiprocessors() -> Drawing:
    d = Drawing(
        290,
        "A GPU with four multiprocessors above its L2 cache and global memory. A grid of one block "
        "keeps the first multiprocessor busy, and the other three are idle.",
    )
    d.text((20, 24), "A grid of one block:", anchor="start", bold=True)
    block = d.box(Area(180, 10, 80, 28), PALE_BLUE, "block 0")
    for index in range(4):
        whole = d.box(Area(12 + 126 * index, 66, 118, 132))
        d.text((whole.at(0.5, 0)[0], 80), f"multiprocessor {index}", size=SMALL)
        fill, words = (PALE_GREY, "idle") if index else (PALE_BLUE, "block 0")
        d.box(Area(whole.x + 6, 94, 106, 34), fill, words)
        for row, part in enumerate(["arithmetic units", "registers", "shared memory"]):
            d.box(Area(whole.x + 6, 134 + 20 * row, 106, 18), words=part, size=SMALL)
        d.line(whole.at(0.5, 1), (whole.at(0.5, 1)[0], 212), GREY)
    d.arrow(block.at(0.1, 1), (112, 64))
    d.box(Area(12, 212, 496, 26), PALE_YELLOW, "L2 cache")
    d.line((260, 238), (260, 250), GREY)
    d.box(Area(12, 250, 496, 30), PALE_YELLOW, "global memory")
    return d


def gpu_waves_of_blocks() -> Drawing:
    d = Drawing(
        225,
        "Nine blocks on four multiprocessors that hold one block each. Blocks 0 to 3 run in the first "
        "wave, and 4 to 7 in the second. Block 8 runs alone in a third, while three multiprocessors idle.",
    )
    for wave in range(3):
        d.measure(Area(142 + 120 * wave, 40, 116, 0), "top", f"wave {wave + 1}")
    for row in range(4):
        y = 42 + 36 * row
        d.text((132, y + 15), f"multiprocessor {row}", anchor="end")
        for wave in range(3):
            block = 4 * wave + row
            fill, words = (PALE_BLUE, f"block {block}") if block < 9 else (PALE_GREY, "idle")
            d.box(Area(142 + 120 * wave, y, 116, 30), fill, words)
    d.arrow((142, 194), (498, 194), GREY)
    d.text((320, 209), "time", GREY, SMALL)
    return d


def gpu_idle_lanes() -> Drawing:
    d = Drawing(
        190,
        "Three blocks of nine threads. Each takes a warp of its own, in which 9 lanes work and 23 are idle.",
    )
    for block in range(3):
        y = 44 + 40 * block
        d.text((14, y + 12), f"block {block}", anchor="start")
        lanes = d.grid(
            (76, y),
            1,
            32,
            (13.5, 24),
            lambda _, lane: PALE_BLUE if lane < 9 else PALE_GREY,
            lambda _, lane: lane if lane < 9 else None,
        )
        if block == 0:
            d.measure(lanes, "top", "one warp: 32 lanes")
    d.measure(lanes.cells(0, 0, 1, 9), "bottom", "9 threads")
    d.measure(lanes.cells(0, 9, 1, 23), "bottom", "23 idle lanes")
    return d


def gpu_room_for_blocks() -> Drawing:
    d = Drawing(
        262,
        "A multiprocessor's four resources as bars, with four blocks in each. They use 4 of 32 places "
        "for blocks, 32 of 64 warps, 57,344 of 65,536 registers and 69,632 of 233,472 bytes of shared "
        "memory. A fifth block would overrun the registers.",
    )
    needs = [
        ("blocks", 1, 32),
        ("warps", 8, 64),
        ("registers", 14_336, 65_536),
        ("shared bytes", 17_408, 233_472),
    ]
    for row, (name, each, total) in enumerate(needs):
        y, wide = 16 + 60 * row, 360 * each / total
        d.text((104, y + 14), name, anchor="end")
        d.box(Area(112, y, 360, 28), PALE_GREY)
        for block in range(4):
            d.box(Area(112 + wide * block, y, wide, 28), PALE_BLUE, block + 1, SMALL)
        d.text(
            (112, y + 41), f"4 \N{MULTIPLICATION SIGN} {each:,} of {total:,}", GREY, SMALL, "start"
        )
        if 5 * each > total:
            fifth = d.outline(Area(112 + 4 * wide, y, wide, 28), RED, dashed=True)
            d.text(fifth.at(0.3, 0.5), 5, RED, SMALL)
            d.text((fifth.at(1, 1)[0], y + 41), "a fifth block does not fit", RED, SMALL, "end")
    return d


def gpu_latency_hiding() -> Drawing:
    d = Drawing(
        300,
        "Each warp works for 2 cycles and then waits for 6. With one warp, the scheduler is busy in 2 "
        "cycles of every 8. With four warps that take turns, it is busy in every cycle.",
    )
    cycle = 26

    def draw_warp(warp: int, y: int) -> None:
        d.text((76, y + 12), f"warp {warp}", anchor="end")
        for start in (2 * warp, 2 * warp + 8):
            d.box(Area(86 + cycle * start, y, 2 * cycle, 24), PALE_BLUE, "work", SMALL)
            if wait := min(6, 14 - start):
                area = Area(86 + cycle * (start + 2), y, wait * cycle, 24)
                d.box(area, words="wait", size=SMALL)

    d.text((14, 20), "One warp: the scheduler is busy 2 cycles in 8", anchor="start", bold=True)
    draw_warp(0, 38)
    d.text((14, 100), "Four warps: it is busy in every cycle", anchor="start", bold=True)
    for warp in range(4):
        draw_warp(warp, 118 + 30 * warp)
    d.line((86, 248), (86 + 16 * cycle, 248), GREY)
    for tick in range(0, 17, 2):
        d.line((86 + cycle * tick, 248), (86 + cycle * tick, 254), GREY)
        d.text((86 + cycle * tick, 265), tick, GREY, SMALL)
    d.text((294, 285), "cycles", GREY, SMALL)
    return d


def gpu_divergent_warp() -> Drawing:
    d = Drawing(
        235,
        "Eight lanes of a warp meet the test lane < 3. First lanes 0 to 2 run f while the others idle. "
        "Then lanes 3 to 7 run g while the first three idle. Then all eight run h together.",
    )
    steps = [
        ("if (lane < 3)", "?", range(8), PALE_YELLOW),
        ("f();", "f", range(3), PALE_BLUE),
        ("else g();", "g", range(3, 8), PALE_RED),
        ("h();", "h", range(8), PALE_GREEN),
    ]
    d.text((330, 16), "lane (8 of the 32 are drawn)", GREY, SMALL)
    for lane in range(8):
        d.text((190 + 40 * lane, 38), lane, GREY, SMALL)
    for row, (code, letter, lanes, colour) in enumerate(steps):
        y = 52 + 44 * row
        d.text((160, y + 17), code, size=SMALL, anchor="end", code=True)
        for lane in range(8):
            fill, words = (colour, letter) if lane in lanes else (PALE_GREY, "idle")
            d.box(Area(171 + 40 * lane, y, 38, 34), fill, words, SMALL)
    d.arrow((26, 56), (26, 218), GREY)
    d.text((26, 42), "time", GREY, SMALL)
    return d


def gpu_stream_timeline() -> Drawing:
    d = Drawing(
        255,
        "Three pieces of work, each with an upload, a product and a download of one step. In one stream "
        "they take nine steps. In three streams each piece starts one step after the last, and all take five.",
    )
    stages = [("up", PALE_BLUE), ("gemm", PALE_GREEN), ("down", PALE_RED)]
    step = 47

    def draw_piece(start: int, y: int) -> None:
        for index, (name, colour) in enumerate(stages):
            d.box(Area(86 + step * (start + index), y, step, 26), colour, name, SMALL)

    d.text((14, 20), "One stream: 9 steps", anchor="start", bold=True)
    d.text((78, 51), "stream", anchor="end")
    d.text((14, 98), "A stream for each piece: 5 steps", anchor="start", bold=True)
    for piece in range(3):
        draw_piece(3 * piece, 38)
        d.text((78, 129 + 32 * piece), f"stream {'ABC'[piece]}", anchor="end")
        draw_piece(piece, 116 + 32 * piece)
    d.outline(Area(86 + 2 * step, 112, step, 98), dashed=True)
    d.text(
        (340, 130),
        "In the dashed step, all\nthree kinds of work\ngo on at once.",
        GREY,
        SMALL,
        "start",
    )
    d.arrow((86, 224), (509, 224), GREY)
    d.text((297, 239), "time", GREY, SMALL)
    return d
