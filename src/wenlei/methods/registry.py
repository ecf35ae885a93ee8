"""Every method, by name. A model file can only name one of these."""

from importlib import import_module

from wenlei.errors import WenleiError
from wenlei.methods.base import Method
from wenlei.methods.settings import suggestion

# Where each is in this package. A method's imports wait until it is used.
METHODS = {
    "fast": "fast.Fast",
    "accurate": "accurate.Accurate",
    "bayes": "bayes.Bayes",
    "svm": "svm.Svm",
    "knn": "knn.Knn",
    "rareword": "rareword.Rareword",
    "topic-bigru": "topic_bigru.TopicBigru",
    "keyword-hybrid": "keyword_hybrid.KeywordHybrid",
    "kg-bert": "kg_bert.KgBert",
    "bilstm-cnn": "bilstm_cnn.BilstmCnn",
    "fasttext": "feedforward.FastText",
    "cnn": "feedforward.Cnn",
    "textcnn": "feedforward.TextCnn",
    "dpcnn": "feedforward.Dpcnn",
    "transformer": "feedforward.Transformer",
    "rnn": "recurrent.Rnn",
    "gru": "recurrent.Gru",
    "bigru": "recurrent.Bigru",
    "bilstm": "recurrent.Bilstm",
    "textrnn": "recurrent.TextRnn",
    "textrcnn": "recurrent.TextRcnn",
    "bilstm-att": "recurrent.BilstmAtt",
    "bigru-att": "recurrent.BigruAtt",
    "bilstm-cnn-att": "recurrent.BilstmCnnAtt",
    "seq2seq-att": "recurrent.Seq2SeqAtt",
    "bert": "bert.Bert",
}


def find_method(name: str) -> type[Method]:
    if not isinstance(name, str) or name not in METHODS:
        raise WenleiError(f"There is no method {name!r}. {suggestion(name, list(METHODS))}")
    module, _, attribute = METHODS[name].partition(".")
    method: type[Method] = getattr(import_module(f"wenlei.methods.{module}"), attribute)
    return method
