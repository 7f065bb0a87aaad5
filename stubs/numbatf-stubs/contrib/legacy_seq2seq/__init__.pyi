# Written by `python -m tools.stubs`.
"""tf.contrib.legacy_seq2seq"""
from numbatf.recurrent.legacy import attention_decoder as attention_decoder
from numbatf.recurrent.legacy import basic_rnn_seq2seq as basic_rnn_seq2seq
from numbatf.recurrent.legacy import embedding_attention_decoder as embedding_attention_decoder
from numbatf.recurrent.legacy import embedding_attention_seq2seq as embedding_attention_seq2seq
from numbatf.recurrent.legacy import embedding_rnn_decoder as embedding_rnn_decoder
from numbatf.recurrent.legacy import embedding_rnn_seq2seq as embedding_rnn_seq2seq
from numbatf.recurrent.legacy import embedding_tied_rnn_seq2seq as embedding_tied_rnn_seq2seq
from numbatf.recurrent.legacy import one2many_rnn_seq2seq as one2many_rnn_seq2seq
from numbatf.recurrent.legacy import rnn_decoder as rnn_decoder
from numbatf.recurrent.legacy import tied_rnn_seq2seq as tied_rnn_seq2seq
from numbatf.recurrent.legacy_losses import model_with_buckets as model_with_buckets
from numbatf.recurrent.legacy_losses import sequence_loss as sequence_loss
from numbatf.recurrent.legacy_losses import sequence_loss_by_example as sequence_loss_by_example
