"""Draws how SPMD, SIMD and SIMT relate."""

from tools.figures import svg


def main() -> None:
    shapes = [
        svg.box(
            150,
            4,
            340,
            44,
            svg.BLUE,
            "SPMD: the programming model",
            "every core runs the same kernel",
        ),
        svg.arrow(260, 48, 160, 92),
        svg.arrow(380, 48, 480, 92),
        svg.text(320, 80, "inside one core", "middle"),
        svg.box(
            0, 92, 300, 44, svg.GREEN, "SIMD: an execution mode", "one instruction, many elements"
        ),
        svg.box(
            340, 92, 300, 44, "", "SIMT: an execution mode", "many threads; 3510 only, not modelled"
        ),
    ]
    svg.save("execution_models.svg", "SPMD across cores, SIMD or SIMT within one", 640, 140, shapes)
