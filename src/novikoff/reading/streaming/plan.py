"""Whether a file is read whole or in blocks, and where the blocks are worked on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from novikoff.core.schema import Schema
from novikoff.reading.files import with_hints
from novikoff.reading.formats.folder_kinds import holds_texts
from novikoff.reading.formats.folders import has_parts, refuse_tables_in_classes
from novikoff.reading.formats.input_file import InputFile
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.streaming.runner import ShardRunner
from novikoff.reading.streaming.shards import can_stream, plan_shards
from novikoff.reading.streaming.streams import CodedShards, Opening

BYTES_A_WEIGHT = 64  # with its average, in the few copies that training holds at once


@dataclass(frozen=True)
class Plan:
    runner: ShardRunner
    spare: float  # bytes
    bounded: bool  # whether the user asked that the data not be held in this process
    new_spool: Callable[[], Path]  # makes a temporary folder that lasts as long as the plan

    @property
    def block_bytes(self) -> int:
        return int(min(self.spare / 16, 2**25))

    @property
    def working_set_cells(self) -> int:
        return int(min(self.spare / 96, 2**23))

    def streams(self, data: str, options: ReadOptions) -> bool:
        if self.bounded and holds_texts(data):
            raise ValueError(
                "A folder of texts is read whole; drop --memory, --checkpoint and the cluster."
            )
        in_parts = has_parts(data)
        if options.text and not options.text_in_blocks and (in_parts or self.bounded):
            raise ValueError(
                "For a proof, --text reads one file whole; give one, and no --memory or cluster."
            )
        if in_parts or not self.bounded:
            return in_parts
        if data != "-":
            file = InputFile(data)
            if can_stream(file, options):
                return True
            if file.stamp and not self.runner.distributed and 40 * file.size <= self.spare:
                return False
        raise ValueError("Only CSV and Parquet files can be read in blocks; convert the data.")

    def open(
        self, data: str, options: ReadOptions, like: Schema | None, predicting: bool = False
    ) -> CodedShards:
        if like is None and options.target is None:
            refuse_tables_in_classes(data)
        found = plan_shards(data, with_hints(options, like), self.block_bytes)
        opening = Opening(
            found.shards,
            found.heading,
            options,
            self.runner,
            most_cells=self.block_bytes // 7,
            most_weights=int(self.spare / BYTES_A_WEIGHT),
            new_spool=self.new_spool,
        )
        stream = opening.stream(like, labelled=not predicting, predicting=predicting)
        return replace(stream, reading=replace(stream.reading, parts=found.parts))
