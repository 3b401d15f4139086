"""The convolutional autoencoder. The code goes through tanh, and is all that the decoder sees.

Convolution and max-pooling are mirrored by nearest-neighbour upsampling. The last doubling is a
sub-pixel convolution, which can do all that upsampling and a convolution can, on a quarter of the
positions.
"""

import math
from dataclasses import asdict

import numpy as np
import torch
from torch import nn

from glyphcli.artifacts import Artifact, nested, part
from glyphcli.errors import require
from glyphcli.glyphs.charsets import everyday_weights
from glyphcli.glyphs.codes import CodeTable
from glyphcli.glyphs.images import SIDE, GlyphImages
from glyphcli.glyphs.pca import Pca
from glyphcli.glyphs.shapes import shape_features
from glyphcli.nn.training.loop import train
from glyphcli.nn.training.plan import Plan
from glyphcli.nn.training.tensors import pick_device, seeded, set_weights, weights_of
from glyphcli.settings import AutoencoderSettings, RunOptions

_BATCH = 64
_GRID = (24, SIDE // 4, SIDE // 4)


class Autoencoder(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(1, 16, 3, padding=1),
            nn.MaxPool2d(2),
            nn.LeakyReLU(0.1),
            nn.Conv2d(16, _GRID[0], 3, padding=1),
            nn.MaxPool2d(2),
            nn.BatchNorm2d(_GRID[0]),
            nn.LeakyReLU(0.1),
            nn.Flatten(),
            nn.Linear(math.prod(_GRID), dim),
            nn.BatchNorm1d(dim, affine=False),
        )
        self.widen = nn.Sequential(nn.Linear(dim, 256), nn.BatchNorm1d(256), nn.ReLU())
        self.decoder = nn.Sequential(
            nn.Linear(dim + 256, math.prod(_GRID)),
            nn.Unflatten(1, _GRID),
            nn.LeakyReLU(0.1),
            nn.Upsample(scale_factor=2),
            nn.Conv2d(_GRID[0], 16, 3, padding=1),
            nn.BatchNorm2d(16),
            nn.LeakyReLU(0.1),
            nn.Conv2d(16, 4, 3, padding=1),
            nn.PixelShuffle(2),
            nn.Sigmoid(),
        )

    def encode(self, images: torch.Tensor) -> torch.Tensor:
        """Images (n, SIDE, SIDE), ink from 0 to 1, to codes (n, dim)."""
        # Half a unit of spread keeps tanh from saturating, which stalls learning.
        return torch.tanh(self.encoder(images[:, None].contiguous(memory_format=torch.channels_last)) / 2)

    def decode(self, codes: torch.Tensor) -> torch.Tensor:
        # Small codes need the nonlinear features; large ones need the straight path.
        return self.decoder(torch.cat([2 * codes, self.widen(codes)], dim=1))[:, 0]

    @torch.no_grad()
    def codes_of(self, images: np.ndarray) -> np.ndarray:
        return torch.cat([self.encode(batch / 255) for batch in torch.tensor(images).split(512)]).numpy()

    @torch.no_grad()
    def images_of(self, codes: np.ndarray) -> np.ndarray:
        batches = torch.tensor(codes, dtype=torch.float32).split(512)
        return torch.cat([self.decode(batch) for batch in batches]).numpy()


def train_autoencoder(glyphs: GlyphImages, settings: AutoencoderSettings, run: RunOptions) -> Artifact:
    """The autoencoder, its code table, and its squared error a pixel beside PCA's."""
    count = len(glyphs.images)
    require(count >= 2, "An autoencoder needs at least two glyphs. Render more characters.")
    steps = int(np.clip(20 * count / _BATCH, 600, 12_000))
    if settings.epochs:
        steps = math.ceil(settings.epochs * count / _BATCH)
    device = pick_device(run.device)
    with seeded(settings.seed, run.device):
        model = Autoencoder(settings.dim).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        pixels = torch.tensor(glyphs.images, device=device)
        weights = torch.tensor(everyday_weights(glyphs.codepoints))
        order = torch.multinomial(weights, steps * _BATCH, replacement=True).view(steps, _BATCH).to(device)

        def loss_at(step: int) -> torch.Tensor:
            batch = pixels[order[step]] / 255
            return nn.functional.mse_loss(model.decode(model.encode(batch)).float(), batch)

        curve = train(model, loss_at, Plan("Autoencoder", steps, settings.learning_rate), run)
    codes = model.cpu().codes_of(glyphs.images)
    sample = slice(None, None, math.ceil(count / 8_000))
    truth = glyphs.images[sample] / 255
    pca = Pca(glyphs.images, settings.dim)
    meta = {
        "settings": asdict(settings),
        "fonts": glyphs.fonts,
        "curve": curve,
        "squared_error": float(np.mean((model.images_of(codes[sample]) - truth) ** 2)),
        "pca_squared_error": float(np.mean((pca.reconstruct(glyphs.images[sample]) - truth) ** 2)),
    }
    arrays = CodeTable.standardised(glyphs.codepoints, codes).to_arrays()
    arrays |= nested("decoding", {"codes": codes.astype(np.float16)} | nested("weights", weights_of(model)))
    return Artifact("autoencoder", meta, arrays | {"shapes": shape_features(glyphs.images, weights.numpy())})


def autoencoder_of(artifact: Artifact) -> tuple[Autoencoder, np.ndarray, np.ndarray]:
    """The network, its characters, and their codes as the decoder takes them."""
    model = Autoencoder(artifact.meta["settings"]["dim"])
    set_weights(model, part("decoding.weights", artifact.arrays))
    return model.eval(), artifact.arrays["codepoints"], artifact.arrays["decoding.codes"].astype(np.float32)
