(* The kernel's axiom schemas for sums, products and powers. *)

Lemma induction_in a : integer a -> forall b, integer b -> forall P : R -> Prop,
  (a <= b -> P a) -> forall_in a (b - 1) (fun k => P k -> P (k + 1)) -> forall_in a b P.
Proof.
  intros A b B P base step. refine (range_induction a _ A _ _); [intros; exfalso; lra|].
  intros i I [L| <-] IH _ ?; auto. apply integer_less in L; auto.
  replace i with (i - 1 + 1) by ring. apply step, IH; prove_integer; lra.
Qed.

Lemma Sum_single a : integer a -> forall b, integer b -> forall f, a = b -> Sum a b f = f a.
Proof. intros A b B f <-. rewrite Sum_last, Sum_empty; auto; lra. Qed.

Lemma Product_single a : integer a -> forall b, integer b -> forall f, a = b -> Product a b f = f a.
Proof. intros A b B f <-. rewrite Product_last, Product_empty; auto; lra. Qed.

Lemma Sum_split a : integer a -> forall b, integer b -> forall c, integer c -> forall f,
  a <= c -> c <= b + 1 -> Sum a b f = Sum a (c - 1) f + Sum c b f.
Proof.
  intros A b B c C f L. induct_range c b C B; intro.
  - apply integer_less in empty; auto. replace (c - 1) with b; lra.
  - rewrite (Sum_last a b), IH; auto; lra.
Qed.

Lemma Product_split a : integer a -> forall b, integer b -> forall c, integer c -> forall f,
  a <= c -> c <= b + 1 -> Product a b f = Product a (c - 1) f * Product c b f.
Proof.
  intros A b B c C f L. induct_range c b C B; intro.
  - apply integer_less in empty; auto. replace (c - 1) with b; lra.
  - rewrite (Product_last a b), IH; auto; lra.
Qed.

Lemma Sum_shift a : integer a -> forall b, integer b -> forall c, integer c -> forall f,
  Sum a b f = Sum (c + a) (c + b) (fun k => f (k - c)).
Proof.
  intros A b B c C f. induct_range a b A B; [rewrite Sum_empty; lra|].
  rewrite (Sum_last _ (c + b)), IH; prove_integer; try lra. f_equal; f_equal; ring.
Qed.

Lemma Product_shift a : integer a -> forall b, integer b -> forall c, integer c -> forall f,
  Product a b f = Product (c + a) (c + b) (fun k => f (k - c)).
Proof.
  intros A b B c C f. induct_range a b A B; [rewrite Product_empty; lra|].
  rewrite (Product_last _ (c + b)), IH; prove_integer; try lra. f_equal; f_equal; ring.
Qed.

Lemma Sum_reverse a : integer a -> forall b, integer b -> forall c, integer c -> forall f,
  Sum a b f = Sum (c - b) (c - a) (fun k => f (c - k)).
Proof.
  intros A b B c C f. induct_range a b A B; [rewrite Sum_empty; lra|].
  rewrite (Sum_split (c - b)) with (c := c - (b - 1)); prove_integer; try lra.
  rewrite (Sum_single (c - b)), IH, Rplus_comm; prove_integer; try lra. do 2 f_equal. ring.
Qed.

Lemma Product_reverse a : integer a -> forall b, integer b -> forall c, integer c -> forall f,
  Product a b f = Product (c - b) (c - a) (fun k => f (c - k)).
Proof.
  intros A b B c C f. induct_range a b A B; [rewrite Product_empty; lra|].
  rewrite (Product_split (c - b)) with (c := c - (b - 1)); prove_integer; try lra.
  rewrite (Product_single (c - b)), IH, Rmult_comm; prove_integer; try lra. do 2 f_equal. ring.
Qed.

Lemma Sum_zero a b : Sum a b (fun _ => 0) = 0.
Proof. unfold Sum. induction (range_length a b); simpl; lra. Qed.

Lemma Sum_linear a b f s : Sum a b f = s -> forall c g, Sum a b (fun i => f i + c * g i) = s + c * Sum a b g.
Proof. intros <- c g. unfold Sum. induction (range_length a b); simpl; rewrite ?IHn; ring. Qed.

Lemma Sum_subtract a b f g : Sum a b (fun i => f i - g i) = Sum a b f - Sum a b g.
Proof. unfold Sum. induction (range_length a b); simpl; lra. Qed.

Definition is_additive (m : mask) := let (n, z, p) := m in negb (n && p).

Lemma sign_additive m x y : is_additive m = true -> has_sign m x -> has_sign (join_masks m Zero) y -> has_sign m (x + y).
Proof. rewrite !related_zero. destruct m as [[] [] []]; simpl; try discriminate; auto; lra. Qed.

Lemma Sum_weak_sign m : is_additive m = true -> forall a, integer a -> forall b, integer b -> forall f,
  forall_in a b (fun i => has_sign m (f i)) -> has_sign (join_masks m Zero) (Sum a b f).
Proof.
  intros M a A b B f. induct_range a b A B; intro H.
  - destruct m. select_sign.
  - rewrite Rplus_comm. apply sign_join, sign_additive; auto using forall_in_init. apply H; auto; lra.
Qed.

Lemma Sum_sign m : is_additive m = true -> forall a, integer a -> forall b, integer b -> forall f,
  forall_in a b (fun i => has_sign m (f i)) -> a <= b -> has_sign m (Sum a b f).
Proof.
  intros M a A b B f H L. rewrite Sum_last, Rplus_comm by auto.
  apply sign_additive, Sum_weak_sign; prove_integer; auto using forall_in_init. apply H; auto; lra.
Qed.

Lemma Sum_sign_except m : is_additive m = true -> forall a, integer a -> forall b, integer b ->
  forall j, integer j -> forall f, a <= j -> j <= b ->
  forall_in a b (fun i => i = j \/ has_sign m (f i)) -> has_sign (join_masks m Zero) (Sum a b f - f j).
Proof.
  intros M a A b B j J f L U H.
  rewrite (Sum_split a A b B (j + 1)), (Sum_last a); prove_integer; try lra.
  replace (j + 1 - 1) with j by ring.
  replace (_ - f j) with (Sum a (j - 1) f + Sum (j + 1) b f) by ring.
  apply sign_additive; [now destruct m as [[] [] []] | | apply sign_join];
  apply Sum_weak_sign; prove_integer; intros i I ? ?; destruct (H i I); auto; exfalso + idtac; lra.
Qed.

Lemma Sum_except a : integer a -> forall b, integer b -> forall j, integer j -> forall f g,
  a <= j -> j <= b -> forall_in a b (fun i => i = j \/ f i = g i) -> Sum a b f = Sum a b g + (f j - g j).
Proof.
  intros A b B j J f g L U H.
  assert (K : has_sign Zero (Sum a b (fun i => f i - g i) - (f j - g j))).
  { apply (Sum_sign_except Zero eq_refl a A b B j J (fun i => f i - g i)); auto.
    intros i ? ? ?. rewrite <- related_sign. now apply H. }
  apply related_zero in K. simpl in K. rewrite Sum_subtract in K. lra.
Qed.

Lemma Sum_telescope a : integer a -> forall b, integer b -> forall f F : R -> R,
  a <= b + 1 -> forall_in a b (fun i => f i = F (i + 1) - F i) -> Sum a b f = F (b + 1) - F a.
Proof.
  intros A b B f F. induct_range a b A B; intros L H.
  - apply integer_less in empty; auto. replace (b + 1) with a; lra.
  - rewrite IH, H; auto using forall_in_init; try lra. replace (b - 1 + 1) with b; ring.
Qed.

Lemma Sum_swap a b c d (f : R -> R -> R) :
  Sum a b (fun i => Sum c d (f i)) = Sum c d (fun k => Sum a b (fun i => f i k)).
Proof.
  unfold Sum at 1 4. induction (range_length a b); simpl; [now rewrite Sum_zero|].
  rewrite IHn. clear. unfold Sum. induction (range_length c d); simpl; lra.
Qed.

Lemma cauchy_schwarz a : integer a -> forall b, integer b -> forall f g h : R -> R,
  forall_in a b (fun i => g i >= 0 /\ h i >= 0 /\ g i * h i >= f i ^ 2) ->
  Sum a b g * Sum a b h >= Sum a b f ^ 2.
Proof.
  intros A b B f g h H.
  enough (Sum a b g >= 0 /\ Sum a b h >= 0 /\ Sum a b g * Sum a b h >= Sum a b f ^ 2) by tauto.
  revert H. induct_range a b A B; intro H; [lra|].
  generalize (IH (forall_in_init _ _ _ H)) (H b B nonempty (Rle_refl b)).
  generalize (Sum a (b - 1) f) (Sum a (b - 1) g) (Sum a (b - 1) h) (f b) (g b) (h b). clear.
  intros F G H x y z [? [? ?]] [? [? ?]]. repeat split; try lra.
  enough (2 * F * x <= G * z + H * y) by lra.
  apply Rsqr_incr_0_var; [|apply Rplus_le_le_0_compat; apply Rmult_le_pos; lra].
  assert (F ^ 2 * x ^ 2 <= G * H * (y * z)) by (apply Rmult_le_compat; auto using pow2_ge_0; lra).
  pose proof (pow2_ge_0 (G * z - H * y)). unfold Rsqr. lra.
Qed.

Lemma Product_as_exp a : integer a -> forall b, integer b -> forall f,
  forall_in a b (fun i => f i > 0) -> Product a b f = exp (Sum a b (fun i => ln (f i))).
Proof.
  intros A b B f. induct_range a b A B; intro H; [now rewrite exp_0|].
  rewrite exp_plus, exp_ln, IH; auto using forall_in_init. apply H; auto; lra.
Qed.

Lemma Product_one a b : Product a b (fun _ => 1) = 1.
Proof. unfold Product. induction (range_length a b); simpl; lra. Qed.

Lemma Product_constant a : integer a -> forall b, integer b -> forall c,
  a <= b + 1 -> Product a b (fun _ => c) = power c (b + 1 - a).
Proof.
  intros A b B c L. destruct (integer_natural (b + 1 - a)) as [n E]; prove_integer; try lra.
  unfold Product. rewrite (range_length_INR _ _ _ E), E, INR_IZR_INZ, power_natural. clear.
  induction n; simpl; rewrite ?IHn; ring.
Qed.

Lemma Product_multiply a b f p : Product a b f = p -> forall k g,
  Product a b (fun i => f i * g i ^ k) = p * Product a b g ^ k.
Proof.
  intros <- k g. unfold Product.
  induction (range_length a b); simpl; rewrite ?IHn, ?pow1, ?Rpow_mult_distr; ring.
Qed.

Lemma Product_divide a b f p : Product a b f = p -> forall k g,
  Product a b (fun i => f i * / g i ^ k) = p * / Product a b g ^ k.
Proof.
  intros <- k g. unfold Product.
  induction (range_length a b); simpl; rewrite ?IHn, ?pow1, ?Rinv_1, ?Rpow_mult_distr, ?Rinv_mult; ring.
Qed.

Definition is_multiplicative (m : mask) := let (n, z, p) := m in p && negb (n && z).

Lemma Product_sign m : is_multiplicative m = true -> forall a, integer a -> forall b, integer b -> forall f,
  forall_in a b (fun i => has_sign m (f i)) -> has_sign m (Product a b f).
Proof.
  intros M a A b B f. induct_range a b A B; intro H.
  - destruct m as [n z []]; try discriminate. select_sign.
  - generalize (sign_multiply _ _ _ _ (IH (forall_in_init _ _ _ H)) (H b B nonempty (Rle_refl b))).
    now destruct m as [[] [] []].
Qed.

Lemma power_of_negative x y : integer y -> x < 0 -> power x y = power (-1) y * exp (y * ln (- x)).
Proof.
  intros [k ->] H. rewrite <- power_positive by (apply related_zero; simpl; lra).
  rewrite !power_integer, <- powerRZ_mult. f_equal. ring.
Qed.

Lemma parity_add x : integer x -> forall y, integer y -> power (-1) (x + y) = power (-1) x * power (-1) y.
Proof. intros [a ->] y [b ->]. rewrite <- plus_IZR, !power_integer. apply powerRZ_add. lra. Qed.

Lemma parity_square x : integer x -> power (-1) x ^ 2 = 1.
Proof.
  intros [a ->]. rewrite power_integer, <- Rsqr_pow2. unfold Rsqr. rewrite <- powerRZ_mult.
  replace (-1 * -1) with 1 by ring. apply powerRZ_R1.
Qed.

Lemma parity_even x : integer x -> power (-1) (2 * x) = 1.
Proof. intro H. replace (2 * x) with (x + x) by ring. rewrite parity_add by auto. pose proof (parity_square x H). lra. Qed.

Lemma floor_bounds x : x - floor x >= 0 /\ 1 - (x - floor x) > 0.
Proof. unfold floor. destruct (base_Int_part x). lra. Qed.

Lemma derivative_power f x d : has_derivative f x d -> forall g e, has_derivative g x e -> f x > 0 ->
  has_derivative (fun y => power (f y) (g y)) x
    (g x * power (f x) (g x - 1) * d + ln (f x) * power (f x) (g x) * e).
Proof.
  intros F g e G P. pose proof (related_to_sign Positive _ P) as S.
  apply derivative_nearby with (fun y => exp (g y * ln (f y))).
  - eapply derivative_rewrite.
    + apply (derivative_compose (fun y => g y * ln (f y))); [|apply derivative_exp].
      apply (derivative_multiply _ _ _ G), (derivative_compose _ _ _ F), derivative_ln, S.
    + rewrite !power_positive by exact S. replace ((g x - 1) * ln (f x)) with (g x * ln (f x) + - ln (f x)) by ring.
      rewrite exp_plus, exp_Ropp, exp_ln by exact P. ring.
  - generalize (nearby_sign _ _ (continuous_from_derivative _ _ _ F) _ S eq_refl).
    apply filter_imp. intro. apply power_positive.
Qed.

Lemma derivative_integer_power k x : integer k -> x <> 0 \/ k >= 0 ->
  has_derivative (fun y => power y k) x (k * power x (k - 1)).
Proof.
  intros [n ->] H. rewrite <- minus_IZR, power_integer.
  apply derivative_nearby with (fun y => powerRZ y n); [|apply filter_forall; intro; apply power_integer].
  destruct n as [|p|p].
  - rewrite Rmult_0_l. apply (derivative_constant 1).
  - eapply derivative_rewrite; [apply (derivative_pow (Pos.to_nat p))|].
    rewrite pow_powerRZ. f_equal; f_equal; lia.
  - destruct H as [H|H]; [|apply Rge_le, le_IZR in H; lia]. eapply derivative_rewrite.
    + apply (derivative_compose _ _ _ (derivative_pow (Pos.to_nat p) x) Rinv), derivative_inv, related_zero.
      now apply pow_nonzero.
    + unfold Z.sub. rewrite powerRZ_add, positive_nat_Z by exact H. change (IZR (Z.neg p)) with (- IZR (Z.pos p)).
      simpl powerRZ. destruct (Pos2Nat.is_succ p) as [j ->]. change (Pos.to_nat 1) with 1%nat. simpl. field. auto using pow_nonzero.
Qed.
