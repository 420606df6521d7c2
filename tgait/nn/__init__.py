"""Layers. Skeleton features are ``(walks, joints, frames, channels)`` throughout."""

from tgait.nn.affective import AFFECTIVE_FEATURES, affective_features
from tgait.nn.batch_norm import JointBatchNorm, MaskedBatchNorm
from tgait.nn.bottleneck import BottleneckBlock
from tgait.nn.conv_stage import ConvStage, conv_stages
from tgait.nn.covariance_head import CovarianceHead, second_moments
from tgait.nn.cycle_layout import CycleLayout
from tgait.nn.cycle_transformer import CycleTransformer
from tgait.nn.eager import plain_pytorch
from tgait.nn.fam import FAM
from tgait.nn.focal_conv import FocalConv
from tgait.nn.frames import map_frames, max_over_frames
from tgait.nn.global_motion_conv import GlobalMotionConv
from tgait.nn.graph_conv import PartitionedGraphConv
from tgait.nn.group_transformer import GroupTransformer
from tgait.nn.gtt_block import GTTBlock
from tgait.nn.hop_graph_conv import HopGraphConv
from tgait.nn.jcam import JCAM, mean_over_frames
from tgait.nn.jcfen import JCFEN
from tgait.nn.lcfen import LCAM, LCFEN
from tgait.nn.masking import masked_mean, zero_padding
from tgait.nn.micro_motion import MicroMotion
from tgait.nn.part_classifier import PartClassifier
from tgait.nn.part_encoder import PartEncoder
from tgait.nn.part_linear import PartLinear
from tgait.nn.pointwise import Pointwise
from tgait.nn.position_encoding import CyclePositionEncoding, Encoding
from tgait.nn.posture_embedding import PostureEmbedding
from tgait.nn.region_embedding import REGIONS, RegionEmbedding
from tgait.nn.shortcut import Shortcut
from tgait.nn.softmax_gate import SoftmaxGate
from tgait.nn.stfam import STFAM
from tgait.nn.stgcn_block import STGCNBlock
from tgait.nn.stgcn_stack import STGCNStack
from tgait.nn.strips import exchange_parts, strip_pool
from tgait.nn.temporal_conv import TemporalConv

__all__ = [
    "AFFECTIVE_FEATURES",
    "FAM",
    "JCAM",
    "JCFEN",
    "LCAM",
    "LCFEN",
    "REGIONS",
    "STFAM",
    "BottleneckBlock",
    "ConvStage",
    "CovarianceHead",
    "CycleLayout",
    "CyclePositionEncoding",
    "CycleTransformer",
    "Encoding",
    "FocalConv",
    "GTTBlock",
    "GlobalMotionConv",
    "GroupTransformer",
    "HopGraphConv",
    "JointBatchNorm",
    "MaskedBatchNorm",
    "MicroMotion",
    "PartClassifier",
    "PartEncoder",
    "PartLinear",
    "PartitionedGraphConv",
    "Pointwise",
    "PostureEmbedding",
    "RegionEmbedding",
    "STGCNBlock",
    "STGCNStack",
    "Shortcut",
    "SoftmaxGate",
    "TemporalConv",
    "affective_features",
    "conv_stages",
    "exchange_parts",
    "map_frames",
    "masked_mean",
    "max_over_frames",
    "mean_over_frames",
    "plain_pytorch",
    "second_moments",
    "strip_pool",
    "zero_padding",
]
