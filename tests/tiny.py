"""Stand-ins for the pretrained files that training starts from."""

import numpy as np
import timm
import torch
from timm.models._hub import save_for_hf


def write_backbone(folder):
    """A CNN of a few thousand random weights."""
    torch.manual_seed(0)
    narrow = {"channels": (8, 8, 8, 8), "stem_width": 8, "zero_init_last": False}
    net = timm.create_model("test_resnet", **narrow)
    with torch.no_grad():  # Batch statistics that keep the signal from fading.
        for _ in range(40):
            net(torch.randn(4, 3, 32, 32))
    save_for_hf(net, folder, model_args=narrow, safe_serialization=True)
    return str(folder)


def write_landmarks(path):
    """A file in dlib's format, whose 68 points are a ring of features inside any box."""
    import dlib

    angles = np.linspace(0, 2 * np.pi, 68, endpoint=False)
    points = 48 + 30 * np.c_[np.cos(angles), np.sin(angles)]
    points[36:42], points[42:48] = (36, 40), (60, 40)  # The eyes.
    shape = dlib.full_object_detection(
        dlib.rectangle(16, 21, 80, 85), [dlib.point(x, y) for x, y in points.astype(int).tolist()]
    )
    options = dlib.shape_predictor_training_options()
    options.cascade_depth = options.num_trees_per_cascade_level = options.tree_depth = 1
    options.feature_pool_size, options.oversampling_amount = 4, 1
    images = [np.zeros((96, 96), np.uint8)] * 2
    dlib.train_shape_predictor(images, [[shape]] * 2, options).save(str(path))
    return path
