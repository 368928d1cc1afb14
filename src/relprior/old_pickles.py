"""Where users' pickles look for classes that now live elsewhere.

`torch.save(model)` and `joblib.dump(classifier)` store the module of each class by name. Each such
name is registered as a stand-in, which imports the class's present module when it is asked for it.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_MOVED = {
    "classifier": "models.relational_classifier",
    "nn.matching": "nn.match_units",
    "records.encoding": "records.version1.encoding",
    "records.fields": "records.features.fields",
    "records.readout": "records.version1.readout",
    "scaling": "relations.scaling",
    "teaching": "models.teaching",
    "words.classifier": "models.words.classifier",
}


def _stand_in(name: str, home: str) -> ModuleType:
    def forward(attribute: str) -> Any:
        if attribute.startswith("_"):  # Tools that look through all modules ask for such names.
            raise AttributeError(attribute)
        return getattr(import_module(home), attribute)

    module = ModuleType(name)
    vars(module)["__getattr__"] = forward
    return module


for _old, _new in _MOVED.items():
    sys.modules[f"relprior.{_old}"] = _stand_in(f"relprior.{_old}", f"relprior.{_new}")
