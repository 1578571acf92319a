# Runs the plugin, with real tabix files, on stand-ins for the few VEP objects that it reads.
# Usage: vep_stand_in.pl CASES.json PARAMETER...  Prints a JSON line per allele and transcript.
use strict;
use warnings;
use JSON::PP;

package Bio::EnsEMBL::Variation::Utils::BaseVepPlugin {
  BEGIN { $INC{'Bio/EnsEMBL/Variation/Utils/BaseVepPlugin.pm'} = 1 }
  sub new { my ($class, $config, @params) = @_; bless { config => $config, params => \@params }, $class }
  sub config { $_[0]{config} }
  sub params_to_hash { +{ map { split /=/ } @{ $_[0]{params} } } }
}

# An object whose methods are its keys.
package Record {
  sub new { my $class = shift; bless {@_}, $class }
  sub DESTROY { }
  sub AUTOLOAD { my $key = our $AUTOLOAD =~ s/.*:://r; $_[0]{$key} // die "no method $key" }
}

require VcfAnnotate;
my $cases  = decode_json(do { local (@ARGV, $/) = shift; <> });
my $plugin = VcfAnnotate->new({ assembly => 'GRCh38' }, @ARGV);
my %header = %{ $plugin->get_header_info };

my %transcripts;
while (my ($name, $given) = each %{ $cases->{transcripts} }) {
  my @exons = map { Record->new(start => $_->[0], end => $_->[1]) } @{ $given->{exons} };
  $transcripts{$name} = Record->new(%$given, translation => 1, get_all_Exons => \@exons);
}

sub annotate {
  my $lines = '';
  for my $variant (@_) {
    my $vf = Record->new(%$variant, strand => 1, get_all_TranscriptVariations => \my @tvs);
    for my $transcript (@transcripts{ @{ $variant->{transcripts} } }) {
      my $tva = Record->new(
        variation_feature           => $vf,
        allele_number               => 1,
        get_all_OverlapConsequences => [Record->new(SO_term => $variant->{consequence})],
      );
      push @tvs, Record->new(
        transcript                                   => $transcript,
        _peptide                                     => $transcript->peptide,
        _translateable_seq                           => $transcript->cds,
        get_all_alternate_TranscriptVariationAlleles => [$tva],
      );
    }
    for my $tv (@tvs) {
      my $fields = $plugin->run($tv->get_all_alternate_TranscriptVariationAlleles->[0], {});
      $header{$_} or die "$_ is not in the header" for keys %$fields;
      $lines .= encode_json([$variant->{id}, $tv->transcript->name, $fields]) . "\n";
    }
  }
  return $lines;
}

# Two processes at once, forked after the plugin has loaded, as with --fork 2.
my @variants = @{ $cases->{variants} };
my @later    = splice @variants, @variants / 2;
my $child    = open(my $pipe, '-|') // die "cannot fork: $!";
print annotate($child ? @variants : @later);
exit unless $child;
print <$pipe>;
close $pipe or die 'the forked process failed';
