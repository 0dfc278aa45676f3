from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from rtqa.errors import InputError
from rtqa.networks.apertures.paper import (
    L1_WEIGHT,
    SIZES,
    Networks,
    Sizes,
    pix2pix_schedule,
    train_paper,
)
from rtqa.networks.unet import UNetShape

TINY = Sizes(
    unet=UNetShape(widths=(4,), dense_skips=True, separable=True),
    discriminator=(2, 2, 2, 2, 2),
    crop_angles=32,
)
VIEWS = np.zeros((34, 32, 32), np.float32)
VIEWS[:, 8:24, 4:20] = 1


def trained(steps, patients=((VIEWS, VIEWS),), **settings):
    schedule = replace(pix2pix_schedule(steps), learning_rate=0.1, falling_share=0)
    return train_paper(patients, TINY, schedule, device=torch.device("cpu"), **settings).network


@pytest.mark.parametrize("adversarial", [False, True])
def test_each_network_learns_a_toy_aperture(adversarial):
    images = trained(8, adversarial=adversarial).generator.predict(VIEWS)
    assert np.mean((images > 0.5) == VIEWS) > 0.95


def test_each_of_the_pair_follows_only_its_own_loss():
    torch.manual_seed(0)
    pair, views = Networks(TINY, adversarial=True), torch.from_numpy(VIEWS)[None, None]
    real = 1 - views
    pair.loss({"views": views, "apertures": real}).backward()
    made, judge = pair.generator(views).sigmoid(), pair.discriminator
    fooled = judge(views, made)
    losses = {
        pair.generator: (fooled - 1).square().mean() + L1_WEIGHT * (made - real).abs().mean(),
        judge: ((judge(views, real) - 1).square().mean() + fooled.square().mean()) / 2,
    }
    for network, loss in losses.items():
        weights = list(network.parameters())
        own = torch.autograd.grad(loss, weights, retain_graph=True)
        torch.testing.assert_close([each.grad for each in weights], own, atol=1e-4, rtol=1e-3)


def test_a_resumed_pair_ends_as_an_uninterrupted_one(tmp_path):
    trained(1, adversarial=True, checkpoint=tmp_path / "pair")
    resumed = trained(2, adversarial=True, checkpoint=tmp_path / "pair")
    torch.testing.assert_close(resumed.state_dict(), trained(2, adversarial=True).state_dict())


@pytest.mark.parametrize("name", SIZES)
def test_the_discriminator_judges_patches_of_70_voxels(name):
    layers, side = Networks(SIZES[name], adversarial=True).discriminator.layers, 1
    for layer in reversed(layers):
        if isinstance(layer, nn.Conv3d):
            side = (side - 1) * layer.stride[0] + layer.kernel_size[0]
    assert side == 70


def test_unusable_training_data_are_refused():
    for patients in ([], [(VIEWS, VIEWS[1:])], [(VIEWS[:8], VIEWS[:8])]):
        with pytest.raises(InputError, match="at least"):
            trained(1, patients, adversarial=True)
