question: Is this change ready to merge?
intent: Let each store override single settings without restating the whole section.
brief: One process serves all stores. Overrides are checked against a schema when they are saved.
split: tune
before:
  pos/defaults.py: |
    DEFAULTS = {
        "tax": {"rate_bp": 2000, "included": True},
        "receipt": {"footer": "Thank you", "copies": 1},
        "tenders": ["cash", "card"],
    }
  pos/settings.py: |
    from pos.defaults import DEFAULTS


    def settings_for(store):
        return {**DEFAULTS, **store.overrides}


    def tax_rate_bp(store):
        return settings_for(store)["tax"]["rate_bp"]
files:
  pos/merge.py: |
    import copy


    def merged(base, *layers):
        """Lay each layer over base. Sections are merged; lists and values are replaced."""
        result = copy.deepcopy(base)
        for layer in layers:
            _apply(result, layer)
        return result


    def _apply(target, layer):
        for key, value in layer.items():
            if isinstance(value, dict) and isinstance(target.get(key), dict):
                _apply(target[key], value)
            else:
                target[key] = copy.deepcopy(value)
  pos/settings.py:
    - old: "import DEFAULTS\n"
      new: "import DEFAULTS\nfrom pos.merge import merged\n"
    - old: "{**DEFAULTS, **store.overrides}"
      new: merged(DEFAULTS, store.overrides)
flaw:
  what: The copy is shallow, so a store's override is written into the shared defaults and other stores charge its tax rate.
  edits:
    - path: pos/merge.py
      old: result = copy.deepcopy(base)
      new: result = dict(base)
  where:
    - {path: pos/merge.py, quote: "_apply(target[key], value)"}
decoys:
  - {path: pos/merge.py, quote: lists and values are replaced, why: "Lists were replaced before, too."}
  - {path: pos/settings.py, quote: "merged(DEFAULTS, store.overrides)", why: Merging so few keys on each call costs little.}
proof: |
  from types import SimpleNamespace
  from pos.settings import tax_rate_bp

  assert tax_rate_bp(SimpleNamespace(overrides={"tax": {"rate_bp": 500}})) == 500
  assert tax_rate_bp(SimpleNamespace(overrides={})) == 2000
