"""Both papers written out in plain PyTorch, loop by loop, with none of fairrep's code.

The tests hold fairrep's losses to these, and the benchmarks time fairrep against them.
"""

import itertools
import math

import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset


def mine_bound(critic, z, groups, permutation):
    """Diff-Fair's equation 15. `groups` is one-hot."""
    joint = critic(torch.cat([z, groups], dim=1))
    shuffled = critic(torch.cat([z, groups[permutation]], dim=1))
    return joint.mean() - (shuffled.logsumexp(0).squeeze() - math.log(len(z)))


def intersection_loss(z, labels, groups, class_weight=1.0):
    """Diff-Fair's equation 17."""
    present = groups.unique()
    overall = z.mean(0)
    total = sum((z[groups == g].mean(0) - overall).square().sum() for g in present)
    for c in labels.unique():
        in_class = labels == c
        class_mean = z[in_class].mean(0)
        for g in present:
            rows = in_class & (groups == g)
            if rows.any():
                total = total + class_weight * (z[rows].mean(0) - class_mean).square().sum()
    return total / len(present)


def false_positive_loss(probabilities, labels, groups):
    """Diff-Fair's equations 18 and 19."""
    total = 0
    present = groups.unique()
    for c in labels.unique().tolist():
        cells = [(labels == c) & (groups == g) for g in present]
        rates = torch.stack([probabilities[rows].mean(0) for rows in cells if rows.any()])
        variances = rates.var(0, correction=0)
        total = total + variances.sum() - variances[c]
    return total


def pfa_fairness_loss(p, labels, groups, criterion):
    """PFA's section V-E, for two groups. `p` is the probability of class 1."""

    def difference(values, rows):
        return (values[rows & (groups == 0)].mean() - values[rows & (groups == 1)].mean()).abs()

    everyone = torch.ones_like(labels, dtype=torch.bool)
    if criterion == "demographic_parity":
        return difference(p, everyone)
    if criterion == "error_rate":
        return difference((p - labels).abs(), everyone)
    classes = {"equal_opportunity": [1], "false_positive_rate": [0], "equalized_odds": [0, 1]}
    return sum(difference(p, labels == c) for c in classes[criterion])


def mlp(*widths, activation=nn.ReLU):
    layers = [(nn.Linear(a, b), activation()) for a, b in itertools.pairwise(widths)]
    return nn.Sequential(*list(itertools.chain(*layers))[:-1])


def batches(tensors, steps, device):
    loader = DataLoader(TensorDataset(*tensors), batch_size=256, shuffle=True, drop_last=True)
    epochs = itertools.chain.from_iterable(itertools.repeat(loader))
    return ([part.to(device) for part in batch] for batch in itertools.islice(epochs, steps))


class TableDiffFair(nn.Module):
    def __init__(self, n_in, n_classes, n_groups):
        super().__init__()
        self.time = nn.Embedding(1001, 16)
        self.encoder = nn.Sequential(nn.Linear(n_in + 16, 64), nn.ReLU())
        self.decoder = mlp(64, 64, n_in)
        self.classifier = mlp(64, 64, 64, n_classes)
        self.reader = nn.Identity()
        self.critic = mlp(64 + n_groups, 64, 64, 1)

    def encode(self, x, t):
        return self.encoder(torch.cat([x, self.time(t)], dim=1))


class ImageDiffFair(nn.Module):
    def __init__(self, n_classes, n_groups):
        super().__init__()

        def reader():
            first = [nn.Conv2d(128, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
            second = [nn.Conv2d(64, 64, 3, padding=1), nn.ReLU()]
            return nn.Sequential(*first, *second, nn.AdaptiveAvgPool2d(1), nn.Flatten())

        self.time = nn.Sequential(nn.Embedding(1001, 32), nn.Linear(32, 64))
        self.first = nn.Sequential(nn.Conv2d(3, 64, 3, padding=1), nn.MaxPool2d(2))
        self.second = nn.Sequential(nn.Conv2d(64, 128, 3, padding=1), nn.MaxPool2d(2), nn.ReLU())
        hidden = [nn.Conv2d(128, 256, 3, padding=1), nn.ReLU(), nn.Conv2d(256, 64, 1), nn.ReLU()]
        pixels = [nn.Upsample(scale_factor=2), nn.Conv2d(64, 12, 1), nn.PixelShuffle(2)]
        self.decoder = nn.Sequential(*hidden, *pixels)
        self.classifier = nn.Sequential(reader(), mlp(64, 64, n_classes))
        self.reader = reader()
        self.critic = mlp(64 + n_groups, 64, 64, 1)

    def encode(self, x, t):
        return self.second((self.first(x) + self.time(t)[:, :, None, None]).relu())


def train_difffair(x, labels, groups, steps, device="cpu"):
    """Algorithm 1 with the critic ascending its bound, at Table 4's weights for COMPAS."""
    n_classes, n_groups = int(labels.max()) + 1, int(groups.max()) + 1
    is_image = x.ndim == 4
    sizes = (n_classes, n_groups)
    model = (ImageDiffFair(*sizes) if is_image else TableDiffFair(x.shape[1], *sizes)).to(device)
    critic = [*model.reader.parameters(), *model.critic.parameters()]
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)
    for rows, y, s in batches((x, labels, groups), steps, device):
        clean = rows / 127.5 - 1 if is_image else rows
        t, noise = torch.randint(1001, (len(y),), device=device), torch.randn_like(clean)
        z = model.encode(0.9**0.5 * clean + 0.1**0.5 * noise, t)
        logits = model.classifier(z)
        one_hot = functional.one_hot(s, n_groups).float()
        bound = mine_bound(model.critic, model.reader(z), one_hot, torch.randperm(len(y)))
        loss = (
            functional.mse_loss(model.decoder(z), noise)
            + 0.5 * functional.cross_entropy(logits, y)
            + 0.1 * bound
            + 0.1 * intersection_loss(z.flatten(1), y, s)
            + 0.1 * false_positive_loss(logits.softmax(1), y, s)
        )
        optimizer.zero_grad()
        loss.backward()
        for parameter in critic:
            parameter.grad.neg_()
        optimizer.step()
    return loss.item()


class Generator(nn.Module):
    def __init__(self, n_in):
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(a, b), nn.LayerNorm(b), nn.ReLU(), nn.Dropout(0.1))
            for a, b in itertools.pairwise((n_in, 64, 128, 256, 256, 128, 64, 64))
        )
        self.gate = nn.Linear(64, 64)

    def forward(self, x):
        x = first = self.layers[0](x)
        for layer in self.layers[1:]:
            x = layer(x)
        x = x + first
        return x * self.gate(x).sigmoid()


def train_pfa(x, labels, groups, steps, device="cpu"):
    """Two classes and two groups, as published."""
    generator, discriminator = Generator(x.shape[1]).to(device), mlp(64, 32, 64, 32, 1).to(device)
    predictor = mlp(64, 64, 128, 64, 32, 1, activation=nn.LeakyReLU).to(device)
    optimizer = torch.optim.Adam([*generator.parameters(), *predictor.parameters()], lr=1e-3)
    adversary = torch.optim.Adam(discriminator.parameters(), lr=1e-3)
    entropy = functional.binary_cross_entropy_with_logits
    for rows, y, s in batches((x, labels, groups), steps, device):
        z = generator(rows)
        adversary.zero_grad()
        entropy(discriminator(z.detach()).squeeze(1), s.float()).backward()
        adversary.step()

        logits = predictor(z).squeeze(1)
        fairness = pfa_fairness_loss(logits.sigmoid(), y, s, "demographic_parity")
        fooling = entropy(discriminator(z).squeeze(1), 1 - s.float())
        loss = 0.5 * (entropy(logits, y.float()) + fairness + fooling)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return loss.item()
