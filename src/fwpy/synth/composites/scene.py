"""One composite: paper, marks, writing and surroundings, laid over one another."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter

from fwcore.runs import Grey
from fwpy.arrays import Flags
from fwpy.synth.composites import camera, marks, surfaces
from fwpy.synth.composites.chance import Chance, Field
from fwpy.synth.composites.ribbons import Ribbon
from fwpy.synth.composites.sheet import Sheet, set_text
from fwpy.synth.composites.view import SIDE, Truth, View

SHAPE = SIDE, SIDE
SHEET = 288  # pixels: enough for a view that is turned a little
TURNED_SHEET = 368


@dataclass(frozen=True)
class Stock:
    """The writing that composites are made of. ``pages`` are real ones, with their pixels."""

    prints: Sequence[Ribbon]
    hands: Sequence[Ribbon]
    scribes: Sequence[Ribbon]
    pages: Sequence[tuple[Grey, Sheet]]


class Composer:
    """Makes composites of ``SIDE`` pixels a side from a stock of writing."""

    def __init__(self, stock: Stock, seed: int, textures: int = 300) -> None:
        self.stock = stock
        self.chance = chance = Chance(seed)
        self.grains = [surfaces.grain(chance) for _ in range(textures // 2)]
        self.pictures = [surfaces.picture(chance) for _ in range(textures)]
        self.stamps = [marks.stamp(self._ribbons()[0], chance) for _ in range(textures // 2)]
        self.versos: deque[Field] = deque(maxlen=8)

    def compose(self) -> tuple[Grey, Truth]:
        chance = self.chance
        if self.stock.pages and chance.odds(0.1):
            return self._real_page()
        height = self._height()
        angle = self._angle()
        side = TURNED_SHEET if abs(math.sin(2 * angle)) > 0.25 else SHEET
        ribbons = self._ribbons()
        blank = chance.odds(0.08)
        sheet = Sheet.blank(side, side) if blank else set_text(side, height, ribbons, chance)
        bend = chance.scale(0.5, 9) if angle and chance.odds(0.5) else 0
        view = View.of((side / 2, side / 2), angle, 1.0, bend, chance)
        plain = not blank and chance.odds(0.15 if sheet.slivers is None else 0.5)
        layers = [sheet.coverage]
        if not plain and chance.odds(0.45):
            layers.append(marks.drawings(sheet, height, self.stamps, chance))
        coverage, *drawn = view.sample(*layers)
        coverage = self._inked(coverage, view, height, ribbons[0].handwritten)
        truth = view.truth(sheet, coverage)
        if chance.odds(0.12):
            coverage = self._with_note(coverage, truth, height)
        if sheet.slivers is not None:
            coverage = np.maximum(coverage, view.sample(sheet.slivers)[0])
        if plain:
            page = 1 - coverage * chance.between(0.7, 1)
        else:
            page = self._page(coverage, drawn, view, sheet, truth, height)
        self.versos.append(coverage)
        if blank and chance.odds(0.6):
            page = self._picture()
        if chance.odds(0.03):
            page = 1 - page
            truth.light = 1 - truth.light
        return camera.captured(page, height, chance), truth

    def _pick(self, ribbons: Sequence[Ribbon]) -> Ribbon:
        return ribbons[self.chance.below(len(ribbons))]

    def _height(self) -> float:
        """Most writing is of the working size. The rest teaches the network to tell the size."""
        if self.chance.odds(0.76):
            return self.chance.scale(10, 30)
        return self.chance.scale(3.5, 10) if self.chance.odds(0.6) else self.chance.scale(30, 90)

    def _angle(self) -> float:
        chance = self.chance
        if chance.odds(0.04):
            return chance.between(-math.pi, math.pi)
        skew = 0 if chance.odds(0.3) else chance.around(0.04 if chance.odds(0.75) else 0.15)
        return skew + (math.pi / 2 * (1 + chance.below(3)) if chance.odds(0.13) else 0)

    def _ribbons(self) -> list[Ribbon]:
        stock = self.stock
        kinds = [stock.prints] * 8 + [stock.hands] * 7 + [stock.scribes] * 5
        own = kinds[self.chance.below(len(kinds))]
        other = stock.hands if own is stock.prints else stock.prints
        third = other if self.chance.odds(0.5) else own
        return [self._pick(own), self._pick(own), self._pick(third)]

    def _texture(self, textures: Sequence[Field]) -> Field:
        return self.chance.window(textures[self.chance.below(len(textures))], SHAPE)

    def _picture(self) -> Field:
        spread = self.chance.between(0.1, 1)
        return self.chance.between(0, 1 - spread) + spread * self._texture(self.pictures)

    def _inked(self, coverage: Field, view: View, height: float, handwritten: bool) -> Field:
        """The strokes once ink has spread or starved, or a printer has made dots of them."""
        chance = self.chance
        if height > 12 and chance.odds(0.25):
            rough = coverage * (1 + chance.between(0, 0.25) * chance.noise(SHAPE))
            return np.clip(
                (rough - chance.between(0.15, 0.45)) * chance.scale(1.5, 6) + 0.3, 0, 1
            ) * (coverage > 0.05)
        if not handwritten and height > 14 and chance.odds(0.08):
            if chance.odds(0.6):
                pins = 2 + (height > 24)
                struck = coverage[pins // 2 :: pins, pins // 2 :: pins] > chance.between(0.3, 0.6)
                dotted = np.zeros(SHAPE, np.float32)
                dotted[pins // 2 :: pins, pins // 2 :: pins] = struck
                return np.asarray(
                    np.maximum(dotted, chance.between(0, 0.8) * np.roll(dotted, 1, 1))
                )
            pace = 2 * math.pi / max(height / chance.between(7, 12), 2.2)
            dots = np.cos(view.across * pace) + np.cos(view.down * pace)
            return np.asarray(coverage * np.clip(0.5 + 0.6 * dots, 0.1, 1))
        return coverage ** chance.scale(0.6, 1.25) if chance.odds(0.5) else coverage

    def _with_note(self, coverage: Field, truth: Truth, height: float) -> Field:
        """More lines of another size and direction, wherever there is room."""
        chance = self.chance
        size = float(np.clip(height * chance.scale(0.6, 1.5), 7, 60))
        sheet = set_text(TURNED_SHEET, size, self._ribbons(), chance)
        angle = math.pi / 2 * (2 * chance.below(2) - 1) if chance.odds(0.6) else chance.around(0.5)
        view = View.of((TURNED_SHEET / 2, TURNED_SHEET / 2), angle, 1.0, 0, chance)
        clashing = np.zeros(len(sheet.lines) + 1, bool)
        clashing[view.touched(sheet, truth.text > 0)] = True
        sheet.coverage[clashing[sheet.owners]] = 0
        sheet.nearest[clashing[sheet.nearest]] = 0
        sheet.owners[clashing[sheet.owners]] = 0
        note = view.sample(sheet.coverage)[0]
        truth.add(view.truth(sheet, note))
        return np.maximum(coverage, note)

    def _page(
        self,
        coverage: Field,
        drawn: list[Field],
        view: View,
        sheet: Sheet,
        truth: Truth,
        height: float,
    ) -> Field:
        chance = self.chance
        strength = chance.between(0.6, 1) if chance.odds(0.65) else chance.between(0.22, 0.6)
        page = self._paper(strength, height)
        by_hand = bool(sheet.lines) and sheet.lines[0].handwritten
        if height > 12 and chance.odds(0.12 if by_hand else 0.03):
            page *= 1 - strength * marks.heavy_ruling(view, sheet, height, chance)
        elif chance.odds(0.2 if sheet.lines and not by_hand else 0.5):
            rules = marks.ruling(view, sheet, height, chance)
            if chance.odds(0.4):
                rules *= np.clip(0.7 + 0.4 * self._texture(self.grains), 0, 1)
            darkest = 0.3 + min(height, 22) / 14
            page *= 1 - min(strength * chance.scale(0.2, darkest), 1) * rules
        for layer in drawn:
            page *= 1 - min(strength * chance.between(0.5, 1.3), 1) * layer
        ink = np.full(SHAPE, 1 - strength, np.float32)
        if chance.odds(0.7 if by_hand else 0.15):
            fading = chance.waves(SHAPE, height * chance.scale(0.2, 4))
            ink += strength * np.clip(chance.between(0.05, 0.25) * (fading + 0.5), 0, 0.6)
        if sheet.lines and chance.odds(0.15):
            ink[self._band(view, sheet)] = 1 - chance.between(0.25, 1)
        ink *= page
        if sheet.lines and chance.odds(0.08 if by_hand else 0.3):
            self._panel(page, ink, view, sheet, truth)
        page += (ink - page) * coverage
        if chance.odds(0.4):
            page = self._surrounded(page, view, sheet, truth, height)
        if chance.odds(0.6):
            page = camera.shaded(page, chance) * chance.between(0.45, 1)
        return page

    def _paper(self, strength: float, height: float) -> Field:
        """Grain, stains, the other side's writing and watermarks: all fainter than the ink."""
        chance = self.chance
        page = np.full(SHAPE, chance.between(0.85, 1), np.float32)
        if chance.odds(0.55):
            page *= 1 + strength * chance.scale(0.01, 0.15) * self._texture(self.grains)
        if chance.odds(0.2):
            stains = np.clip((self._texture(self.grains) - 0.8) * chance.scale(0.5, 4), 0, 1)
            page *= 1 - strength * chance.between(0.1, 0.45) * stains
        if self.versos and chance.odds(0.3):
            verso = self.versos[chance.below(len(self.versos))][:, ::-1]
            image = Image.fromarray((255 * verso).astype(np.uint8))
            blurred = np.asarray(image.filter(ImageFilter.GaussianBlur(chance.between(0.5, 1.6))))
            page *= 1 - strength * chance.between(0.06, 0.4) / 255 * blurred.astype(np.float32)
        if height < 32 and chance.odds(0.08):
            size = height * chance.between(3.5, 9)
            word = Image.fromarray(self._pick(self.stock.prints).cut(400, size, 1.0, chance))
            mark = Image.new("L", (400, 400))
            mark.paste(word, (200 - word.width // 2, 200 - word.height // 2))
            turned = mark.rotate(chance.between(20, 60) * (1 if chance.odds(0.8) else -1))
            layer = chance.window(np.asarray(turned, np.float32), SHAPE)
            page *= 1 - strength * chance.between(0.15, 0.65) / 255 * layer
        return page

    def _band(self, view: View, sheet: Sheet) -> Flags:
        """The pixels of one line or of a few, with some room around them."""
        chance = self.chance
        line = sheet.lines[chance.below(len(sheet.lines))]
        half = sheet.pitch / 2
        more = 0 if chance.odds(0.5) else chance.below(6)
        band = (view.down > line.row - half) & (view.down < line.row + half * (1 + 2 * more))
        if not more and chance.odds(0.5):
            margin = line.height * chance.between(0.2, 2)
            band &= (view.across > line.left - margin) & (view.across < line.right + margin)
        return band

    def _panel(self, page: Field, ink: Field, view: View, sheet: Sheet, truth: Truth) -> None:
        """Put some lines on a tint, on a halftone, or in a light colour on a dark one."""
        chance = self.chance
        band = self._band(view, sheet)
        if chance.odds(0.5):
            ground = chance.between(0, 0.65)
            backdrop = chance.scale(0.005, 0.15) * self._texture(self.pictures)
            np.copyto(page, ground + backdrop, where=band)
            ink[band] = chance.between(max(ground + 0.3, 0.75), 1)
            truth.light = band[2::4, 2::4].astype(np.float32)
            return
        screen = marks.halftone(view, chance) * 1.8 if chance.odds(0.55) else 1
        tint = 1 - band * np.float32(chance.between(0.12, 0.5)) * screen
        page *= tint
        ink *= tint * chance.between(0.3, 1)

    def _surrounded(
        self, page: Field, view: View, sheet: Sheet, truth: Truth, height: float
    ) -> Field:
        """The page with a desk, a picture or a scanner's lid beyond some sides of its text."""
        chance = self.chance
        middle = len(sheet.coverage) / 2
        lines = sheet.lines
        beyond = (
            min((line.left for line in lines), default=middle) - view.across,
            view.across - max((line.right for line in lines), default=middle),
            min((line.row - line.height for line in lines), default=middle) - view.down,
            view.down - max((line.row + line.height for line in lines), default=middle),
        )
        outside = np.maximum.reduce([side - height * chance.scale(0.2, 3) for side in beyond])
        if outside.max() < 0:
            return page
        if chance.odds(0.3):
            outside += chance.scale(0.3, 2) * self._texture(self.grains)
        desk = self._picture() if chance.odds(0.7) else np.float32(chance.between(0, 1) ** 2)
        if chance.odds(0.4):
            leaves = 0.75 + 0.25 * np.sin(outside * chance.scale(0.5, 2.5))
            desk = np.where(outside < chance.scale(3, 25), page * leaves, desk)
        if chance.odds(0.4):
            page = page * (
                1 - chance.between(0.2, 0.8) * np.exp(-np.abs(outside) / chance.scale(1, 14))
            )
        share = np.clip(outside, 0, 1) * (truth.text == 0).repeat(4, 0).repeat(4, 1)
        return np.asarray(page + (desk - page) * share, np.float32)

    def _real_page(self) -> tuple[Grey, Truth]:
        chance = self.chance
        pixels, sheet = self.stock.pages[chance.below(len(self.stock.pages))]
        rows, columns = pixels.shape
        centre = columns * chance.between(0.1, 0.9), rows * chance.between(0.1, 0.9)
        view = View.of(centre, self._angle(), chance.scale(0.8, 1.2), chance.scale(0.1, 4), chance)
        page, coverage = view.sample(pixels, sheet.coverage)
        page = page ** chance.scale(0.6, 1.8)
        if chance.odds(0.5):
            page = camera.shaded(page, chance) * chance.between(0.5, 1)
        return camera.captured(page, 8, chance), view.truth(sheet, coverage)
