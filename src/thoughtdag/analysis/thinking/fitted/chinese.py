"""A glossary that translates Chinese cue words into English, so that one set of features serves both languages."""

import re
from functools import lru_cache

_GLOSSARY = """
好的 okay|嗯 hmm|哦 oh|啊 ah|等等 wait|等一下 wait|不对 wait no|不过 but|但是 but|但 but|然而 however|可是 but|或者 or
或许 perhaps|也许 maybe|可能 maybe|似乎 seems|看起来 seems|好像 seems|应该 should|实际上 actually|其实 actually
所以 so|因此 therefore|于是 thus|从而 thus|故 hence|那么 then|则 then|然后 then|即 which is|也就是 that is
因为 because|由于 since|这意味着 this means|说明 means|得到 we get|可得 we get|解得 we get|变为 becomes|等于 equals
同样 similarly|同理 similarly|类似 similarly|此时 here|这里 here|这样 so|现在 now|接下来 next|首先 first|其次 second
最后 finally|让我们 let's|让我 let me|我们来 let's|我来 let me|我需要 i need to|我们需要 we need to|需要 need to
我要 i need to|我得 i need to|我可以 i can|我们可以 we can|可以 can|我们 we|我 i|尝试 try|试试 let's try|试着 try
考虑 consider|想想 think|思考 think|看看 let's see|分析 analyze|计算 compute|求 find|找到 find|找出 find
确定 determine|代入 substitute|展开 expand|化简 simplify|简化 simplify|整理 rearrange|解方程 solve|解决 solve
列举 list|使用 use|利用 use|继续 proceed|如何 how|怎么 how|检查 check|验证 verify|确认 confirm|核对 check|检验 check
再次 again|再 again|重新 again|仔细 carefully|是否 whether|有没有 is there|另一种方法 another approach
另一个方法 another approach|另一种方式 another way|另一种思路 another approach|其他方法 another approach
换一种 a different|换个 a different|方法 approach|思路 approach|回到 back to|另一 another|假设 suppose|假如 suppose
假定 assume|不妨 assume|如果 if|若 if|设 let|令 let|记为 denote|当 when|对于 for|情况 case|例如 for example
比如 for example|举个例子 for example|根据 according to|题目 the problem|问题 the problem|题意 the problem|已知 given
给定 given|给出 gives|要求 asks|条件 condition|说 says|之前 earlier|前面 earlier|刚才 earlier|上面 above|记得 i recall
回忆 recall|知道 know|公式 formula|定理 theorem|定义 definition|性质 property|一般 in general|通常 usually|注意 note
方程 equation|最终答案 final answer|答案是 answer is|答案为 answer is|答案 answer|综上 in conclusion|结论 conclusion
正确 correct|没错 that's right|对的 that's right|是的 yes|一致 consistent|符合 matches|相同 same|合理 makes sense
满足 satisfies|不正确 not correct|错误 mistake|错了 wrong|出错 mistake|有误 wrong|有问题 something is wrong
矛盾 contradiction|不可能 impossible|不行 doesn't work|行不通 doesn't work|复杂 complicated|麻烦 messy|困难 difficult
不确定 not sure|奇怪 strange|没有 no|不 not|余数 remainder|总和 sum|之和 sum|总共 total|一共 total|共有 total
总数 total number|数目 number|数量 number|个数 number|多少 how many|面积 area|体积 volume|周长 perimeter|长度 length
距离 distance|概率 probability|乘积 product|最大 maximum|最小 minimum|结果 result|选项 option|选择 choose
应该是 should be|应该为 should be|应为 should be|就是 is|还是 or|可能是 might be|每个 each|每种 each|那 then|那个 that
综上所述 in conclusion|也就是说 that is|换句话说 that is|这道题的 the|这题的 the|本题的 the|答： answer:
总之 in conclusion|认为 think|觉得 think|相信 confident|这 this|是 is|为 is|和 and|且 and|， ,|。 .|？ ?|： :|！ !
"""
_ENGLISH = {
    chinese: f" {english} "
    for chinese, english in (entry.split(" ", 1) for entry in re.split(r"[|\n]", _GLOSSARY.strip()))
}
_CUE = re.compile(f"({'|'.join(sorted(_ENGLISH, key=len, reverse=True))})")
_HAN = re.compile(r"[\u4e00-\u9fff]")
_ALTERNATIVELY = re.compile(r"\A或者(?=，)")


def glossed(text: str) -> str:
    """The text with its Chinese cue words and punctuation in English. Other words stay as they are.

    Example:
        >>> glossed("让我检查x=2").split()
        ['let', 'me', 'check', 'x=2']
    """
    return text if text.isascii() or not _HAN.search(text) else _translated(text)


@lru_cache(maxsize=4096)  # kinds, answers and episodes each read the same steps
def _translated(text: str) -> str:
    pieces = _CUE.split(_ALTERNATIVELY.sub("alternatively", text))
    pieces[1::2] = map(_ENGLISH.__getitem__, pieces[1::2])
    return "".join(pieces).replace("  ", " ")
