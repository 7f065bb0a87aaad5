# Written by `python -m tools.stubs`.
"""tf.keras.models"""
from numbatf.keras.engine.cloning import clone_model as clone_model
from numbatf.keras.engine.inputs import Input as Input
from numbatf.keras.engine.model import Functional as Functional
from numbatf.keras.engine.model import Model as Model
from numbatf.keras.engine.sequential import Sequential as Sequential
from numbatf.keras.saving.configs import model_from_config as model_from_config
from numbatf.keras.saving.configs import model_from_json as model_from_json
from numbatf.keras.saving.formats import load_model as load_model
from numbatf.keras.saving.formats import save_model as save_model
