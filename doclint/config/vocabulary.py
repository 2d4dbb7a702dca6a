"""The default words of the Ascend C documentation, in Chinese and English."""


def _listed(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


PROTOTYPE = _listed("""函数原型, 原型定义, Prototype, Prototypes, Function Prototype,
    Function Prototypes, Signature, Signatures""")
CONSTRAINTS = _listed("""约束说明, 特性约束, 使用约束, 约束, 约束与限制, Constraints,
    Constraints and Limitations, Constraint Description, Restrictions""")
EXAMPLE = _listed("""*示例, 示例代码, 使用样例, 调用样例, Example, Examples, Code Example,
    Usage Example, Call Example""")
PARAMETERS = _listed("参数说明, 模板参数说明, Parameters, Parameter Description, Arguments")
OPENING = _listed("""*概述, *简介, *介绍, *背景, *说明, *原理, *概念, 引言, 前提*, 前置*,
    背景*, 什么是*, 为什么*, *Overview, Introduction, Background, Prerequisite*, Before *,
    What *, Why *""")
SUMMARY = _listed("*摘要, *速查, 小结, 总结, Summary, Cheat Sheet, Quick Reference")
SUPPORT = _listed("""产品支持情况, 支持的型号, Product Support, Product Support Status,
    Supported Products""")
DATA_TYPES = _listed("数据类型, 支持的数据类型, Data Types, Supported Data Types")

OVERVIEW = _listed("概述, 总览, 概览, overview")
PARADIGM = _listed("编程范式, paradigm")
RECOMMENDATION = _listed("""推荐, 建议, 优先, 首选, 适用场景, 使用场景, 适合, 适用于,
    recommend, recommended, recommendation, prefer, preferred, choose, pick, use when,
    use it when, when to use, best for, start with""")
CHOICE = _listed("如何选择, 怎么选择, 选型, 选择指南, how to choose, choosing, which to use")
OPTIONS = _listed("编程模型, 编程方式, 方案, API层级, programming model, approach, API level")
NONE = _listed("无, 暂无, 无约束, 不涉及, none, N/A, no constraints")
LIMIT = _listed("""必须, 不能, 不得, 不可以, 不超过, 字节对齐, B对齐, Byte对齐, 整数倍,
    取值范围, must, may not, cannot, aligned, multiple of, in the range, value range, at most,
    at least""")
EVERY_PRODUCT = _listed(
    "所有产品, 所有型号, 各产品, all products, every product, any type, any of the"
)
ILLUSTRATION = _listed("为例, 性能数据, for example, such as, measured")
WELL_KNOWN = _listed("AI, API, CPU, GPU, NPU, OS")
BACKGROUND = _listed("""算子原型, Tiling, Kernel侧, 核函数, operator prototype, kernel-side,
    kernel function""")
DEPRECATED = _listed("废弃, 弃用, deprecated")
SUPPORTED = _listed("支持, 仅支持, supported, yes")
UNSUPPORTED = _listed("不支持, 暂不支持, not supported, unsupported, no")
OTHER_SENSES = _listed("算子, 累加, 选项, 特性, 场景, 模板, operator, option, feature")
LAYOUT = _listed("stride, offset, mask, layout, format")
SAMPLE = _listed("样例, sample, example")
COUNTEREXAMPLE = _listed("反例, 错误示例, 报错, 禁止, wrong, incorrect, negative example")
ANNOUNCEMENT = _listed("以下示例, 下列示例, following examples, examples below")
KERNEL = _listed("__global__, @asc.jit")
KEYWORDS = _listed("__global__, __aicore__, __ubuf__, __cbuf__, __gm__, __simd_vf__, __simt_vf__")

PRODUCTS = {
    "950": _listed("Ascend 950PR/Ascend 950DT, Ascend 950PR, Ascend 950DT"),
    "A3": _listed("""Atlas A3 训练系列产品, Atlas A3 推理系列产品, Atlas A3,
        Atlas A3 training series products, Atlas A3 inference series products"""),
    "910b": _listed("""Atlas A2 训练系列产品, Atlas A2 推理系列产品, Atlas A2,
        Atlas A2 training series products, Atlas A2 inference series products"""),
    "310b": _listed("Atlas 200I/500 A2 推理产品, Atlas 200I/500 A2 inference products"),
    "310p": _listed("""Atlas 推理系列产品, Atlas 推理系列产品 AI Core,
        Atlas 推理系列产品 Vector Core, Atlas inference series products,
        Atlas inference series products AI Core, Atlas inference series products Vector Core"""),
    "910": _listed("Atlas 训练系列产品, Atlas training series products"),
    "x90": ("Kirin X90",),
    "9030": ("Kirin 9030",),
}

MIGRATION = {
    "architecture changes": _listed("变更, 差异, change, changed, difference"),
    "API compatibility": _listed("兼容, compatibility, compatible"),
    "verification": _listed("验证, verification, verify, verifying, validation, validate"),
    "build options": _listed("编译, build, building, compilation, compile, compiler"),
}
