=head1 LICENSE

MIT, as the rest of vcf-annotate.

=head1 NAME

VcfAnnotate - pathogenicity scores for missense variants and in-frame indels

=head1 SYNOPSIS

 vcf-annotate export --format vep -o scores.tsv.gz
 mv VcfAnnotate.pm ~/.vep/Plugins
 ./vep -i variants.vcf --safe --plugin VcfAnnotate,file=scores.tsv.gz
 ./vep -i variants.vcf --safe --plugin VcfAnnotate,file=scores.tsv.gz,cadd=whole_genome_SNVs.tsv.gz

=head1 DESCRIPTION

An Ensembl VEP plugin that adds the scores of vcf-annotate to each transcript whose peptide is in
the export, whatever the transcript's source or the assembly. It needs Bio::DB::HTS.

 file : the output of `vcf-annotate export --format vep`, with its .tbi beside it
 cadd : optional; CADD's table for the same assembly, with its .tbi beside it

 GAE      : missense pathogenicity, 0 (benign) to 1 (damaging)
 GAE_CADD : GAE joined with CADD PHRED
 SHINE    : in-frame indel pathogenicity, 0 (benign) to 1 (damaging)
 VA_ACMG  : evidence points from GAE or SHINE: positive PP3, negative BP4
 VA_NOTE  : why a score or its evidence is withheld

Run VEP with --safe. Without it, VEP only warns of a file that the plugin refuses, and goes on.

The scores come from vcf-annotate's own models, built after Danner et al. 2025 and Fan et al. 2023.
They are not those authors' published scores.

=cut

package VcfAnnotate;

use strict;
use warnings;

use Bio::DB::HTS::Tabix;
use Digest::MD5 qw(md5_hex);
use JSON::PP qw(decode_json);
use List::Util qw(first max min sum0 uniq);

# Not BaseVepTabixPlugin: it walks the whole list of sequence names for each new one, and here
# every protein is a sequence.
use base qw(Bio::EnsEMBL::Variation::Utils::BaseVepPlugin);

# As in the Python package, positions count from 0, ranges are half-open, and a change is
# [start, ref, alt]. Each section names the module that it must agree with.
use constant {
  FORMAT         => 2,
  SCALE          => 10_000,
  SPLICE_REGION  => 3,
  LONGEST_ALLELE => 30_000,
  AMINO_ACIDS    => 'ACDEFGHIKLMNPQRSTVWY',
  END_MARKER     => pack('H*', '1f8b08040000000000ff0600424302001b0003000000000000000000'),
};
use constant { CONFIRMING_BASES => 4, SHORTEST_RUN => 3, LONG_RUN => 8 };
use constant { MISSENSE => 0, DELETION => 1, INSERTION => 2, DELINS => 3 };
use constant { STORE => 2, SUBSTITUTES => 3, DELETING => 23, INSERTING => 24, VARIANT => 25 };

my %RESIDUE_OF;
@RESIDUE_OF{ glob '{A,C,G,T}' x 3 } =
  split //, 'KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF';
my %IN_MITOCHONDRIA = (%RESIDUE_OF, AGA => '*', AGG => '*', ATA => 'M', TGA => 'W');

# By file. They are kept out of $self, which VEP serialises after every forked batch.
my (%HANDLES, %PROTEINS, %LAST_FETCH);

sub new {
  my $class  = shift;
  my $self   = $class->SUPER::new(@_);
  my %params = %{ $self->params_to_hash };

  $self->{$_} = delete $params{$_} for qw(file cadd);
  die "ERROR: VcfAnnotate takes file= and cadd=, not $_=\n" for keys %params;
  die "ERROR: VcfAnnotate needs file=, the output of `vcf-annotate export --format vep`\n"
    unless defined $self->{file};
  $self->_load_export;
  $self->_load_cadd if defined $self->{cadd};
  return $self;
}

sub feature_types {
  return ['Transcript'];
}

sub get_header_info {
  my $self   = shift;
  my $source = "($self->{source})";
  my %fields = (
    GAE     => "Missense pathogenicity, 0 (benign) to 1 (damaging) $source",
    SHINE   => "In-frame indel pathogenicity, 0 (benign) to 1 (damaging) $source",
    VA_ACMG => 'Evidence points from GAE or SHINE: positive PP3, negative BP4',
    VA_NOTE => 'Why a score or its evidence is withheld',
  );
  $fields{GAE_CADD} = "GAE joined with CADD PHRED, 0 (benign) to 1 (damaging) $source"
    if defined $self->{cadd} || grep { $_->{holds_cadd} } @{ $self->{tables} };
  return \%fields;
}

sub run {
  my ($self, $tva) = @_;

  # Kept on the allele: with --minimal VEP asks twice, and has moved the variant by the second time.
  $self->_annotate_allele($tva) unless $tva->{_vcf_annotate};
  return $tva->{_vcf_annotate} if ref $tva->{_vcf_annotate};

  # coding_sequence_variant is what VEP says when it cannot tell, as at an exon's edge.
  my $needs_score = grep { $_->SO_term =~ /^(?:missense|inframe|protein_altering|coding_sequence)/ }
    @{ $tva->get_all_OverlapConsequences };
  return $needs_score ? { VA_NOTE => 'no_transcript' } : {};
}

# Files

# A handle that forked processes share gives wrong rows, so each opens its own.
sub _tabix {
  my $file = shift;
  return $HANDLES{$file}{$$} ||= Bio::DB::HTS::Tabix->new(filename => $file, warnings => 0);
}

# Queries are most of the plugin's time, and transcripts that share a peptide repeat them.
sub _fetch {
  my ($file, $name, $start, $stop) = @_;
  my $region = sprintf '%s:%d-%d', $name, $start + 1, $stop;
  my $known  = $LAST_FETCH{$file}{$region};
  return @$known if $known;

  my $lines = _tabix($file)->query($region) or return;
  my @rows;
  while (my $line = $lines->next) {
    push @rows, [split /\t/, $line];
  }
  $LAST_FETCH{$file} = { $region => \@rows };
  return @rows;
}

sub _header {
  my $file = shift;
  -f or die "ERROR: $_ not found\n" for $file, "$file.tbi";
  open my $handle, '<:raw', $file or die "ERROR: cannot read $file: $!\n";
  my $end = '';
  seek($handle, -length(END_MARKER), 2) and read $handle, $end, length(END_MARKER);
  die "ERROR: $file is cut short, or was not compressed by bgzip\n" unless $end eq END_MARKER;
  return _tabix($file)->header // '';
}

sub _load_export {
  my $self   = shift;
  my $file   = $self->{file};
  my $header = _header($file);

  my ($format) = $header =~ /^##vcfAnnotateExport=vep (\d+)$/m
    or die "ERROR: $file was not written by `vcf-annotate export --format vep`\n";
  $self->{tables} = [map { decode_json($_) } $header =~ /^##vcfAnnotateTables=(.*)$/mg];
  my $terms = () = _indel_terms([0, 'M', ''], 'M', [0], 0);
  die "ERROR: $file has another format; use the plugin of the release that exported it\n"
    if $format != FORMAT || grep { @{ $_->{indel_weights}[0] } != $terms } @{ $self->{tables} };

  my $proteins = _tabix($file)->seqnames;
  my ($row) = _fetch($file, $proteins->[-1], 0, 1 << 28);
  die "ERROR: $file.tbi is not the index of $file\n" unless $row && $row->[0] eq $proteins->[-1];
  $PROTEINS{$file} = { map { $_ => 1 } @$proteins };

  my ($version) = $header =~ /^##vcfAnnotateVersion=(.*)$/m;
  my @stores = $header =~ /^##vcfAnnotateStore=(\w+)/mg;
  $self->{source} = "vcf-annotate $version, store @stores";
}

sub _chromosome {
  my $name = uc shift;
  $name =~ s/^CHR//;
  $name =~ s/^NC_0+(\d+).*/$1/;
  return { 23 => 'X', 24 => 'Y', M => 'MT', 12920 => 'MT' }->{$name} // $name;
}

sub _load_cadd {
  my $self   = shift;
  my $file   = $self->{cadd};
  my @header = split /\n/, _header($file);

  my @names = split /\t/, uc($header[-1] // '');
  my %column = map { $names[$_] => $_ } 0 .. $#names;
  $self->{cadd_columns} = [@column{qw(POS REF ALT PHRED)}];
  die "ERROR: $file has no header line with the columns Pos, Ref, Alt and PHRED\n"
    if grep { !defined } @{ $self->{cadd_columns} };

  my ($theirs) = $header[0] =~ /(GRCh3[78])/;
  my ($ours) = ($self->config->{assembly} // '') =~ /(GRCh3[78])/i;
  die "ERROR: VEP is on $ours, but $file is CADD for $theirs\n"
    if $ours && $theirs && lc $ours ne lc $theirs;
  $self->{cadd_contigs} = { map { _chromosome($_) => $_ } @{ _tabix($file)->seqnames } };
}

sub _phred {
  my ($self, $vf, $allele) = @_;
  return unless defined $self->{cadd};
  my $contig = $self->{cadd_contigs}{ _chromosome($vf->{chr}) } // return;
  my ($start, $ref, $alt) = @{ _trimmed($allele) };
  for my $row (_fetch($self->{cadd}, $contig, $start, $start + 1)) {
    my ($position, @found) = @$row[@{ $self->{cadd_columns} }];
    next unless $position == $start + 1 && $found[0] eq $ref && $found[1] eq $alt;
    return $found[2] =~ /^\d*\.?\d+(?:e-?\d+)?$/i && $found[2] < 100 ? $found[2] : undef;
  }
  return;
}

# VEP's objects. Only a variant's own place and bases are read from them, and a transcript's exons
# and sequence: --hgvs and --everything shift the protein coordinates that VEP works out.

# On all the variant's transcripts at once, since each can withhold another's benign points.
sub _annotate_allele {
  my ($self, $asked) = @_;
  my $vf     = $asked->variation_feature;
  my $number = $asked->allele_number;

  # VEP numbers the distinct alleles, and one that --minimal has split off keeps its number.
  my @bases = uniq map { tr/-//dr } split m{/}, uc $vf->allele_string;
  my ($ref, $alt) = @bases[0, min($number, $#bases)];
  ($ref, $alt) = map { _reverse_complement($_) } $ref, $alt if $vf->strand < 0;
  my $allele = [$vf->start - 1, $ref, $alt];

  # VEP drops the base that pads an indel in a VCF. The command checks it, and reads introns by it.
  my ($given_ref, @given_alts) = split m{/}, uc($vf->{nontrimmed_allele_string} // '');
  my $pad = substr $given_ref // '', 0, 1;
  $allele = [$allele->[0] - 1, "$pad$ref", "$pad$alt"]
    if $pad && $given_ref eq "$pad$ref" && grep { $_ eq "$pad$alt" } @given_alts;

  $asked->{_vcf_annotate} = {};
  return if $ref eq $alt || $alt =~ /[^ACGT]/;

  my (@found, %flags);
  for my $tv (@{ $vf->get_all_TranscriptVariations }) {
    my $tva = first { $_->allele_number == $number }
      @{ $tv->get_all_alternate_TranscriptVariationAlleles } or next;
    my $model = $tv->transcript->{_vcf_annotate} //= $self->_model($tv, _chromosome($vf->{chr}) eq 'MT');
    $tva->{_vcf_annotate} = $model ? {} : 'unknown';
    my @effects = $model ? _effects($model, $allele) : ();
    for my $flag (qw(near_splice truncates_other)) {
      $flags{$flag} = 1 if grep { $_->{$flag} } @effects;
    }
    my $effect = (first { $_->{change} } @effects) // first { $_->{note} } @effects;
    push @found, [$tva, $model, $effect] if $effect;
  }
  for (@found) {
    my ($tva, $model, $effect) = @$_;
    $tva->{_vcf_annotate} =
      $self->_fields($model, $effect, [sort keys %flags], sub { $self->_phred($vf, $allele) });
  }
}

# A transcript as annotator/genome/transcripts.py has it; false if the export lacks its peptide.
sub _model {
  my ($self, $tv, $mitochondrial) = @_;
  my $transcript = $tv->transcript;
  my $protein    = $transcript->translation && $tv->_peptide or return 0;
  my $cds        = uc $tv->_translateable_seq;
  my $code       = $mitochondrial ? \%IN_MITOCHONDRIA : \%RESIDUE_OF;

  # A poly-A tail completes a last T or TA to a stop codon.
  my $tail = -length($cds) % 3;
  $cds .= 'A' x $tail;

  # From a GTF or GFF, VEP translates the mitochondrion's genes by the standard code.
  $protein = _translate($cds, $code) =~ s/\*$//r if $mitochondrial;

  # From a GTF or GFF, VEP leaves selenocysteine as a stop, and some start codons as they translate.
  $protein = 'M' . substr($protein, 1) =~ tr/*/U/r;
  my $digest = md5_hex($protein);
  return 0 unless $PROTEINS{ $self->{file} }{$digest};

  my ($offset, @exons) = (0);
  for my $exon (@{ $transcript->get_all_Exons }) {
    my $start = max($exon->start, $transcript->coding_region_start) - 1;
    my $stop  = min($exon->end, $transcript->coding_region_end);
    next if $start >= $stop;
    push @exons, [$start, $stop, $offset];
    $offset += $stop - $start;
  }

  # Where RefSeq has bases that the assembly lacks, the exons do not say which codon is hit.
  return 0 if grep { $_ != 3 * length($protein) + 3 } $offset + $tail, length $cds;
  return {
    protein => $protein,
    digest  => $digest,
    cds     => $cds,
    code    => $code,
    exons   => \@exons,
    reverse => $transcript->strand < 0,
  };
}

# Changes: annotator/genome/changes.py

sub _reverse_complement {
  return scalar reverse $_[0] =~ tr/ACGT/TGCA/r;
}

sub _translate {
  my ($bases, $code) = @_;
  return join '', map { $code->{$_} // 'X' } unpack '(a3)*', $bases;
}

sub _slice {
  my ($sequence, $start, $stop) = @_;
  return $start < min($stop, length $sequence) ? substr($sequence, $start, $stop - $start) : '';
}

sub _stop {
  return $_[0][0] + length $_[0][1];
}

sub _kind {
  my (undef, $ref, $alt) = @{ +shift };
  return length $ref == length $alt ? MISSENSE : !$ref ? INSERTION : $alt ? DELINS : DELETION;
}

sub _trimmed {
  my ($start, $ref, $alt) = @{ +shift };
  while ($ref && substr($ref, 0, 1) eq substr($alt, 0, 1)) {
    substr $_, 0, 1, '' for $ref, $alt;
    $start++;
  }
  chop($ref, $alt) while $ref && $alt && substr($ref, -1) eq substr($alt, -1);
  return [$start, $ref, $alt];
}

# How far a trimmed change can slide left and right with the same result.
sub _slack {
  my ($change, $sequence) = @_;
  my ($start, $ref, $alt) = @$change;
  return (0, 0) unless $ref xor $alt;
  my ($unit, $stop, $left, $right) = ($ref || $alt, _stop($change), 0, 0);
  $left++ while $left < $start
    && substr($sequence, $start - $left - 1, 1) eq substr($unit, (-1 - $left) % length $unit, 1);
  $right++ while $stop + $right < length $sequence
    && substr($sequence, $stop + $right, 1) eq substr($unit, $right % length $unit, 1);
  return ($left, $right);
}

sub _slid {
  my ($change, $distance) = @_;
  return $change unless $distance;
  my ($start, @parts) = @$change;
  my $cut = $distance % length($parts[0] || $parts[1]);
  return [$start + $distance, map { $_ && substr($_, $cut) . substr($_, 0, $cut) } @parts];
}

# Effects: annotator/genome/translation.py and exon_effect.py

# Of an in-frame change to the CDS; nothing if it loses the start or stop, or gains a stop.
sub _protein_change {
  my ($model, $change) = @_;
  my ($cds, $protein) = @$model{qw(cds protein)};
  return if $change->[0] == length $cds;
  my $start = 3 * int($change->[0] / 3);
  my $stop  = min(length $cds, 3 * int(_stop($change) / 3) + ($start ? 3 : 6));
  my $mutant =
    _slice($cds, $start, $change->[0]) . $change->[2] . _slice($cds, _stop($change), $stop);
  my ($ref, $alt) = map { _translate($_, $model->{code}) } _slice($cds, $start, $stop), $mutant;
  if ($start == 0) {
    return if substr($mutant, 0, 3) ne substr($cds, 0, 3);
    s/^./M/ for $ref, $alt;
  }
  if ($stop == length $cds) {
    return unless $alt =~ /\*$/;
    chop($ref, $alt);
  }
  my $found = _trimmed([$start / 3, $ref, $alt]);
  return if $found->[2] =~ /\*/;
  $found = _trimmed([$found->[0], _slice($protein, $found->[0], _stop($found)), $found->[2]]);
  return _slid($found, (_slack($found, $protein))[1]);
}

sub _lengthens_a_run {
  my ($protein, $change) = @_;
  my ($start, $ref, $alt) = @$change;
  return 0 if length $alt <= length $ref;
  my $before = reverse _slice($protein, max(0, $start - LONG_RUN), $start);
  my $after  = _slice($protein, _stop($change), _stop($change) + LONG_RUN);
  for my $side ([$before, $alt], [$after, scalar reverse $alt]) {
    my $residue = substr $side->[1], 0, 1;
    my ($old, $new) = map { length((/^($residue*)/)[0]) } @$side;
    return 1 if $old >= SHORTEST_RUN && $old + $new >= LONG_RUN;
  }
  return 0;
}

# Moves an insertion that duplicates the intron's end to the junction, and says whether that is sure.
sub _moved_to_junction {
  my ($cds, $exon_start, $exon_stop, $allele) = @_;
  my $change = _trimmed($allele);
  my ($at, $deleted, $unit) = @$change;
  return ($allele, 1) if $deleted;
  my ($before, $after) = unpack 'a' . ($at - $allele->[0]) . 'a*', $allele->[1];
  if ($exon_start && _stop($allele) < $exon_start && $exon_start <= $at + length $unit) {
    my ($intron, $rest) = unpack 'a' . ($exon_start - $at) . 'a*', $unit;
    my $repeats = length $rest >= CONFIRMING_BASES && $rest eq substr $cds, $exon_start, length $rest;
    return (_slid($change, length $intron), $repeats || length $intron <= 2)
      if $intron =~ /(?:^|A)G$/ && $intron =~ /^\Q$after/;
  }
  if ($exon_stop < min(length $cds, $allele->[0]) && $at - length($unit) <= $exon_stop) {
    my ($rest, $intron) = unpack 'a' . (length($unit) + $exon_stop - $at) . 'a*', $unit;
    my $repeats = length $rest >= CONFIRMING_BASES && substr($cds, 0, $exon_stop) =~ /$rest$/;
    return (_slid($change, -length $intron), $repeats || length $intron <= 2)
      if $intron =~ /^G(?:[TC]|\z)/ && $intron =~ /\Q$before\E$/;
  }
  return ($allele, 1);
}

# Finds the cut after which ALT is longest like the CDS, for a whole codon at least.
sub _coding_start {
  my ($alt, $cds, @cuts) = @_;
  my ($best, $longest) = (undef, 2);
  for my $cut (grep { $_ >= 0 } @cuts) {
    my $shared = _trimmed([0, $cds, _slice($alt, $cut, length $alt)])->[0];
    ($best, $longest) = ($cut, $shared) if $shared > $longest;
  }
  return $best;
}

# Cuts off what a trimmed change does beyond a start or stop codon that it leaves intact.
sub _without_untranslated {
  my ($cds, $exon_start, $exon_stop, $change) = @_;
  my ($start, $ref, $alt) = @$change;
  my ($stop, $size) = (_stop($change), length $cds);
  if ($exon_start == 0 && $start < 0 && $stop >= 3) {
    my $cut = _coding_start($alt, $cds, length($alt) - $stop, -$start);
    ($start, $ref, $alt) = (0, substr($ref, -$start), substr $alt, $cut) if defined $cut;
  }
  if ($exon_stop == $size && $start <= $size - 3 && $stop > $size) {
    my @cuts = (length($alt) - $size + $start, $stop - $size);
    my $cut  = _coding_start(scalar reverse($alt), scalar reverse($cds), @cuts);
    ($ref, $alt) = (substr($ref, 0, $size - $stop), substr $alt, 0, length($alt) - $cut)
      if defined $cut;
  }
  return _trimmed([$start, $ref, $alt]);
}

# The allele is on the CDS's strand and in its coordinates, continued past the exon's ends.
sub _effect {
  my ($model, $exon_start, $exon_stop, $given) = @_;
  my $cds = $model->{cds};
  my ($allele, $sure) = _moved_to_junction($cds, $exon_start, $exon_stop, $given);
  my ($at, $ref) = @$allele;
  my ($start, $stop) = (max($at, $exon_start), min(_stop($allele), $exon_stop));
  return { note => 'ref_mismatch' }
    if $start < $stop && _slice($cds, $start, $stop) ne _slice($ref, $start - $at, $stop - $at);

  my $change = _trimmed($allele);
  $change = _without_untranslated($cds, $exon_start, $exon_stop, $change)
    if $change->[1] && $change->[2];
  return {} if $change->[1] eq $change->[2];
  my $slides = !($change->[1] && $change->[2]);
  my ($first, $last) = ($change->[0], _stop($change));
  if ($start <= $stop && $slides) {
    my ($before, $after) = (substr($ref, 0, $start - $at), substr($ref, $stop - $at));
    my $known = $before . _slice($cds, $exon_start, $exon_stop) . $after;
    my ($left, $right) = _slack([$first - $exon_start + length $before, @$change[1, 2]], $known);
    my $inward = max($exon_start - $first, 0) || min($exon_stop - $last, 0);
    $change = _slid($change, max(-$left, min($right, $inward)));
    ($first, $last) = ($first - $left, $last + $right);
  }
  ($start, $stop) = ($change->[0], _stop($change));

  my @junctions = grep { 0 < $_ && $_ < length $cds } $exon_start, $exon_stop;
  my $near      = grep { $first - SPLICE_REGION < $_ && $_ < $last + SPLICE_REGION } @junctions;
  my $inside    = $exon_start <= $start && $stop <= $exon_stop;
  return { near_splice => $near } if !$inside && ($stop <= $exon_start || $exon_stop <= $start);
  return { truncates_other => 1 } if (length($change->[2]) - length($change->[1])) % 3;
  if (!$inside) {
    my $crosses = grep { $start < $_ && $_ < $stop } @junctions;
    return { note => $crosses && 'splice_boundary', truncates_other => 1 };
  }
  my $found = _protein_change($model, $change) or return { truncates_other => 1 };
  return { near_splice => $near } if $found->[1] eq $found->[2];
  return { change => $found, note => !$sure && 'splice_boundary', near_splice => $near };
}

# One for each exon that a genomic allele meets.
sub _effects {
  my ($model, $allele) = @_;
  my ($start, $ref, $alt) = @$allele;
  my $stop  = _stop($allele);
  my $reach = SPLICE_REGION + length $alt;
  my @exons = grep { $_->[0] - $reach <= $stop && $start <= $_->[1] + $reach } @{ $model->{exons} }
    or return;
  return { note => 'too_long' } if max(length $ref, length $alt) > LONGEST_ALLELE;
  ($ref, $alt) = map { _reverse_complement($_) } $ref, $alt if $model->{reverse};
  return map {
    my ($low, $high, $offset) = @$_;
    my $at = $offset + ($model->{reverse} ? $high - $stop : $start - $low);
    _effect($model, $offset, $offset + $high - $low, [$at, $ref, $alt]);
  } @exons;
}

# Scores: annotator/scoring/tables.py, store.py and scorer.py

sub _to_score {
  return sprintf '%.0f', SCALE / (1 + exp(-$_[0]));
}

sub _indel_terms {
  my ($change, $protein, $deletions, $insertion) = @_;
  my (undef, $ref, $alt) = @$change;
  my $mean = sum0(@$deletions) / @$deletions;
  my %share;
  $share{$_} += 1 / length $alt for split //, $alt;
  return (
    1,
    max(@$deletions),
    $mean,
    $insertion,
    log(1 + length $ref),
    log(1 + length $alt),
    log(1 + (_slack($change, $protein))[0]),
    log(max(length $ref, length $alt)) * $mean,
    map { $share{$_} // 0 } split //, AMINO_ACIDS,
  );
}

sub _with_cadd {
  my ($join, $score, $phred) = @_;
  return unless @$join && defined $phred;
  my ($below, $above) = map { $join->[min($_, $#$join)] } int $phred, int($phred) + 1;
  my ($intercept, $slope) =
    map { $below->[$_] + ($above->[$_] - $below->[$_]) * ($phred - int $phred) } 0, 1;
  return _to_score($intercept + $slope * log(($score + 0.5) / (SCALE - $score + 0.5)));
}

sub _evidence {
  my ($tables, $change, $score) = @_;
  my $longest = _kind($change) == MISSENSE ? 1 : $tables->{longest_calibrated};
  return if max(map { length } @$change[1, 2]) > $longest;
  return (first { $_->[0] <= $score } reverse @{ $tables->{points}[_kind($change)] })->[1];
}

# From one store's rows: the score, and the score with CADD where the store fixes that.
sub _stored {
  my ($tables, $rows, $protein, $change) = @_;
  my ($start, $ref, $alt) = @$change;
  my %residues;
  for my $row (@$rows) {
    $residues{ $row->[1] - 1 } = $row if $row->[VARIANT] eq '.';
    next unless $row->[1] == $start + 1 && $row->[VARIANT] =~ m{^$ref/$alt=(\d+),(\d+)?};
    return ($1, $2);
  }
  if (_kind($change) != MISSENSE) {
    my @sites = $ref ? ($start .. _stop($change) - 1) : ($start - 1, $start);
    my @found = map { $residues{$_} // return } grep { $_ < length $protein } @sites;
    return if $found[0][DELETING] eq '.';
    my ($unit, $weights) = ($tables->{track_unit}, $tables->{indel_weights}[_kind($change)]);
    my @deletions = map { $_->[DELETING] / $unit } @found;
    my @terms     = _indel_terms($change, $protein, \@deletions, $found[0][INSERTING] / $unit);
    return _to_score(sum0 map { $weights->[$_] * $terms[$_] } 0 .. $#terms);
  }
  if (length $ref == 1) {
    my $score = ($residues{$start} // return)->[SUBSTITUTES + index(AMINO_ACIDS, $alt)];
    return $score eq '.' ? () : $score;
  }
  my @singles =
    map { [$start + $_, substr($ref, $_, 1), substr($alt, $_, 1)] } 0 .. length($ref) - 1;
  return max map { (_stored($tables, $rows, $protein, $_))[0] // return }
    grep { $_->[1] ne $_->[2] } @singles;
}

sub _fields {
  my ($self, $model, $effect, $flags, $phred_of) = @_;
  my $change = $effect->{change};
  my @notes  = $effect->{note} || ();
  push @notes, 'nonstandard_residue' if $change && "@$change[1, 2]" =~ /[UX]/;
  my @expansion = $change && _lengthens_a_run($model->{protein}, $change) ? 'repeat_expansion' : ();
  return { VA_NOTE => join '&', @notes, @expansion } if @notes;

  my @rows = _fetch($self->{file}, $model->{digest}, $change->[0] - 1, _stop($change) + 1);
  my %stores = map { $_->[STORE] => 1 } @rows;
  for my $store (sort { $a <=> $b } keys %stores) {
    my $tables = $self->{tables}[$store];
    my ($score, $with_cadd) =
      _stored($tables, [grep { $_->[STORE] == $store } @rows], $model->{protein}, $change);
    next unless defined $score;

    my %fields = (SHINE => $score);
    if (_kind($change) == MISSENSE) {
      $with_cadd //= _with_cadd($tables->{cadd_join}, $score, scalar $phred_of->());
      %fields = (GAE => $score, defined $with_cadd ? (GAE_CADD => $with_cadd) : ());
    }
    $_ = sprintf '%.4f', $_ / SCALE for values %fields;

    my $points = _evidence($tables, $change, $score);
    my $unreliable = $tables->{unreliable} && _kind($change) == MISSENSE;
    my @doubts     = @expansion ? @expansion : $unreliable ? 'unreliable_gene' : @$flags;
    my $withheld   = !defined $points || $points < 0 && @doubts;
    @notes = (!defined $points ? 'uncalibrated' : $withheld && !@expansion ? @doubts : (), @expansion);
    $fields{VA_ACMG} = $points unless $withheld;
    return { %fields, @notes ? (VA_NOTE => join '&', @notes) : () };
  }
  return { VA_NOTE => join '&', 'not_in_store', @expansion };
}

1;
