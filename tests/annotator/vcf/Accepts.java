import htsjdk.variant.variantcontext.VariantContext;
import htsjdk.variant.vcf.VCFFileReader;
import java.io.File;

/** Prints, for each VCF, how many records htsjdk reads from it, or "refused". */
public class Accepts {
    public static void main(String[] paths) {
        for (String path : paths) {
            try (VCFFileReader reader = new VCFFileReader(new File(path), false)) {
                long count = 0;
                for (VariantContext record : reader) {
                    count++;
                }
                System.out.println(count);
            } catch (RuntimeException error) {
                System.out.println("refused");
            }
        }
    }
}
