(* Integers, ranges, sums, products and recurrences. *)

Lemma integer_literal k : integer (IZR k).
Proof. now exists k. Qed.

Lemma integer_add x : integer x -> forall y, integer y -> integer (x + y).
Proof. intros [a ->] y [b ->]. rewrite <- plus_IZR. apply integer_literal. Qed.

Lemma integer_opp x : integer x -> integer (- x).
Proof. intros [a ->]. rewrite <- opp_IZR. apply integer_literal. Qed.

Lemma integer_subtract x : integer x -> forall y, integer y -> integer (x - y).
Proof. intros. now apply integer_add, integer_opp. Qed.

Lemma integer_multiply x : integer x -> forall y, integer y -> integer (x * y).
Proof. intros [a ->] y [b ->]. rewrite <- mult_IZR. apply integer_literal. Qed.

Lemma integer_pow x : integer x -> forall k, integer (x ^ k).
Proof. intros [a ->] k. rewrite pow_IZR. apply integer_literal. Qed.

Lemma integer_Rabs x : integer x -> integer (Rabs x).
Proof. intros [a ->]. rewrite <- abs_IZR. apply integer_literal. Qed.

Lemma integer_floor x : integer (floor x).
Proof. apply integer_literal. Qed.

Lemma integer_if P x : integer x -> forall y, integer y -> integer (if_then_else P x y).
Proof. intros. destruct (classic P); [rewrite if_true | rewrite if_false]; auto. Qed.

Lemma integer_rewrite x y : x = y -> integer y -> integer x.
Proof. now intros ->. Qed.

Lemma integer_as_floor x : integer x <-> has_sign Zero (x - floor x).
Proof.
  rewrite <- related_sign. split; [|intro H; rewrite H; apply integer_floor].
  intros [k ->]. unfold floor. now rewrite Int_part_IZR.
Qed.

Lemma integer_gap x : integer x -> 0 < x -> 1 <= x.
Proof. intros [k ->] H. apply lt_IZR in H. apply IZR_le. lia. Qed.

Lemma integer_positive x : integer x -> has_sign Positive x -> has_sign Nonnegative (x - 1).
Proof. rewrite !related_zero. simpl. intros H K. pose proof (integer_gap x H K). lra. Qed.

Ltac prove_integer := auto 8 using integer_literal, integer_add, integer_subtract, integer_opp.

Lemma integer_less a b : integer a -> integer b -> a < b -> a + 1 <= b.
Proof. intros. enough (1 <= b - a) by lra. apply integer_gap; prove_integer. lra. Qed.

Lemma floor_value x k : has_sign Nonnegative (x - IZR k) -> has_sign Positive (IZR k + 1 - x) -> floor x = IZR k.
Proof.
  rewrite !related_zero. simpl. intros. unfold floor, Int_part.
  rewrite <- (tech_up x (k + 1)); rewrite ?plus_IZR; try lra. f_equal. lia.
Qed.

Lemma max_as_if a b : Rmax a b = if_then_else (has_sign Nonnegative (a - b)) a b.
Proof.
  unfold Rmax. destruct (Rge_dec (a - b) 0); [rewrite if_true | rewrite if_false];
  rewrite ?related_zero; auto; destruct (Rle_dec a b); lra.
Qed.

Lemma min_as_if a b : Rmin a b = if_then_else (has_sign Nonnegative (b - a)) a b.
Proof.
  unfold Rmin. destruct (Rge_dec (b - a) 0); [rewrite if_true | rewrite if_false];
  rewrite ?related_zero; auto; destruct (Rle_dec a b); lra.
Qed.

Lemma forall_in_intro a b (P : R -> Prop) :
  (forall i, integer i -> has_sign Nonnegative (i - a) -> has_sign Nonnegative (b - i) -> P i) ->
  forall_in a b P.
Proof. intros H i ? ? ?. apply H; auto; apply related_zero; simpl; lra. Qed.

Lemma forall_in_elim a b (P : R -> Prop) : forall_in a b P ->
  forall i, integer i -> has_sign Nonnegative (i - a) -> has_sign Nonnegative (b - i) -> P i.
Proof. intros H i. rewrite !related_zero. simpl. intros. apply H; auto; lra. Qed.

Lemma exists_in_intro a b (P : R -> Prop) i :
  integer i -> has_sign Nonnegative (i - a) -> has_sign Nonnegative (b - i) -> P i -> exists_in a b P.
Proof. rewrite !related_zero. simpl. exists i. repeat split; auto; lra. Qed.

Lemma exists_in_elim a b (P : R -> Prop) : exists_in a b P ->
  (forall i, integer i -> has_sign Nonnegative (i - a) -> has_sign Nonnegative (b - i) -> P i -> False) -> False.
Proof. intros [i [? [? [? ?]]]] K. apply (K i); auto; apply related_zero; simpl; lra. Qed.

Lemma forall_in_empty a b P : has_sign Positive (a - b) -> forall_in a b P.
Proof. rewrite related_zero. simpl. intros ? i ? ? ?. exfalso. lra. Qed.

Lemma forall_in_last a b (P : R -> Prop) c : b = IZR (c + 1) -> forall_in a (IZR c) P -> P (IZR (c + 1)) -> forall_in a b P.
Proof.
  intros -> H K i I A [B| ->]; auto. apply H; auto. apply integer_less in B; prove_integer.
  rewrite plus_IZR in B. lra.
Qed.

Lemma range_length_INR a b n : b + 1 - a = INR n -> range_length a b = n.
Proof. unfold range_length. intros ->. now rewrite INR_IZR_INZ, Int_part_IZR, Nat2Z.id. Qed.

Lemma range_length_empty a b : b < a -> range_length a b = O.
Proof.
  intro H. unfold range_length. destruct (base_Int_part (b + 1 - a)) as [K _].
  assert (Int_part (b + 1 - a) < 1)%Z by (apply lt_IZR; lra). lia.
Qed.

Lemma integer_natural x : integer x -> 0 <= x -> exists n, x = INR n.
Proof. intros [k ->] H. apply le_IZR in H. exists (Z.to_nat k). now rewrite INR_IZR_INZ, Z2Nat.id. Qed.

Lemma range_length_last a b : integer a -> integer b -> a <= b ->
  range_length a b = S (range_length a (b - 1)) /\ a + INR (range_length a (b - 1)) = b.
Proof.
  intros. destruct (integer_natural (b - a)) as [n E]; prove_integer; try lra.
  rewrite (range_length_INR a b (S n)), (range_length_INR a (b - 1) n); rewrite ?S_INR; try split; auto; lra.
Qed.

Lemma range_induction a (P : R -> Prop) : integer a -> (forall b, integer b -> b < a -> P b) ->
  (forall b, integer b -> a <= b -> P (b - 1) -> P b) -> forall b, integer b -> P b.
Proof.
  intros A base step b B. destruct (Rlt_le_dec b a); auto.
  destruct (integer_natural (b + 1 - a)) as [n E]; prove_integer; try lra.
  clear r. revert b B E. induction n; intros b B E; [apply base; simpl in E; auto; lra|].
  rewrite S_INR in E. pose proof (pos_INR n). apply step, IHn; prove_integer; lra.
Qed.

Lemma Sum_empty a b f : b < a -> Sum a b f = 0.
Proof. intro. unfold Sum. now rewrite range_length_empty. Qed.

Lemma Product_empty a b f : b < a -> Product a b f = 1.
Proof. intro. unfold Product. now rewrite range_length_empty. Qed.

Lemma Sum_last a b f : integer a -> integer b -> a <= b -> Sum a b f = Sum a (b - 1) f + f b.
Proof. intros A B H. unfold Sum. destruct (range_length_last a b A B H) as [-> E]. simpl. now rewrite E. Qed.

Lemma Product_last a b f : integer a -> integer b -> a <= b -> Product a b f = Product a (b - 1) f * f b.
Proof. intros A B H. unfold Product. destruct (range_length_last a b A B H) as [-> E]. simpl. now rewrite E. Qed.

Lemma forall_in_init a b P : forall_in a b P -> forall_in a (b - 1) P.
Proof. intros H i ? ? ?. apply H; auto; lra. Qed.

(* Induction on the upper bound b. The hypotheses about b must be in the goal. *)
Ltac induct_range a b A B :=
  revert b B; refine (range_induction a _ A _ _);
  [ intros b B empty; rewrite ?(Sum_empty a b), ?(Product_empty a b) by assumption
  | intros b B nonempty IH; rewrite ?(Sum_last a b), ?(Product_last a b) by assumption ].

Lemma Sum_extensional a : integer a -> forall b, integer b -> forall f g,
  forall_in a b (fun i => f i = g i) -> Sum a b f = Sum a b g.
Proof.
  intros A b B f g. induct_range a b A B; auto.
  intro H. rewrite IH, H; auto using forall_in_init; lra.
Qed.

Lemma Product_extensional a : integer a -> forall b, integer b -> forall f g,
  forall_in a b (fun i => f i = g i) -> Product a b f = Product a b g.
Proof.
  intros A b B f g. induct_range a b A B; auto.
  intro H. rewrite IH, H; auto using forall_in_init; lra.
Qed.

Lemma recurrence_first n a step first : has_sign Zero (n - a) -> recurrence n a step first = first.
Proof. rewrite related_zero. simpl. intro. unfold recurrence. now rewrite range_length_empty by lra. Qed.

Lemma recurrence_step n a step first : integer n -> integer a -> has_sign Nonnegative (n - 1 - a) ->
  recurrence n a step first = step (n - 1) (recurrence (n - 1) a step first).
Proof.
  rewrite related_zero. simpl. intros. unfold recurrence.
  destruct (range_length_last a (n - 1)) as [-> E]; prove_integer; try lra. simpl. now rewrite E.
Qed.

Lemma recurrence2_first n a step first second :
  has_sign Zero (n - a) -> recurrence2 n a step first second = first.
Proof. rewrite related_zero. simpl. intro. unfold recurrence2. now rewrite range_length_empty by lra. Qed.

Lemma recurrence2_second n a step first second :
  has_sign Zero (n - 1 - a) -> recurrence2 n a step first second = second.
Proof.
  rewrite related_zero. simpl. intro. unfold recurrence2. now rewrite (range_length_INR _ _ 1) by (simpl; lra).
Qed.

Lemma recurrence2_step n a step first second : integer n -> integer a -> has_sign Nonnegative (n - 2 - a) ->
  recurrence2 n a step first second =
  step (n - 2) (recurrence2 (n - 2) a step first second) (recurrence2 (n - 1) a step first second).
Proof.
  rewrite related_zero. simpl. intros. unfold recurrence2.
  destruct (integer_natural (n - 2 - a)) as [k E]; prove_integer; try lra.
  rewrite (range_length_INR a (n - 1) (S (S k))), (range_length_INR a (n - 1 - 1) (S k)),
    (range_length_INR a (n - 2 - 1) k) by (rewrite ?S_INR; lra).
  cbn [iterate2]. destruct (iterate2 step first second a k). cbn [fst]. f_equal. lra.
Qed.

Lemma Sum_of_nothing a b f : has_sign Positive (a - b) -> Sum a b f = 0.
Proof. rewrite related_zero. simpl. intro. apply Sum_empty. lra. Qed.

Lemma Product_of_nothing a b f : has_sign Positive (a - b) -> Product a b f = 1.
Proof. rewrite related_zero. simpl. intro. apply Product_empty. lra. Qed.

Lemma Sum_unroll a b f : integer a -> integer b -> has_sign Nonnegative (b - a) -> Sum a b f = Sum a (b - 1) f + f b.
Proof. rewrite related_zero. simpl. intros. apply Sum_last; auto; lra. Qed.

Lemma Product_unroll a b f : integer a -> integer b -> has_sign Nonnegative (b - a) ->
  Product a b f = Product a (b - 1) f * f b.
Proof. rewrite related_zero. simpl. intros. apply Product_last; auto; lra. Qed.

Lemma derivative_Sum a : integer a -> forall b, integer b -> forall (f : R -> R -> R) x d,
  forall_in a b (fun i => has_derivative (fun y => f y i) x (d i)) ->
  has_derivative (fun y => Sum a b (f y)) x (Sum a b d).
Proof.
  intros A b B f x d. induct_range a b A B; intro H.
  - eapply derivative_nearby; [apply derivative_constant|]. apply filter_forall. intro. now apply Sum_empty.
  - eapply derivative_nearby; [|apply filter_forall; intro; now apply Sum_last].
    apply derivative_add; [apply IH, forall_in_init, H | apply H; auto; lra].
Qed.

Lemma derivative_Product a : integer a -> forall b, integer b -> forall (f : R -> R -> R) x d,
  forall_in a b (fun i => has_derivative (fun y => f y i) x (d i)) ->
  has_derivative (fun y => Product a b (f y)) x
    (Sum a b (fun i => d i * Product a (i - 1) (f x) * Product (i + 1) b (f x))).
Proof.
  intros A b B f x d. induct_range a b A B; intro H.
  - eapply derivative_nearby; [apply derivative_constant|]. apply filter_forall. intro. now apply Product_empty.
  - eapply derivative_nearby; [|apply filter_forall; intro; now apply Product_last].
    eapply derivative_rewrite; [apply derivative_multiply; [apply IH, forall_in_init, H | apply H; auto; lra]|].
    rewrite (Product_empty (b + 1)) by lra. f_equal; [|ring].
    rewrite (Sum_extensional a A (b - 1) ltac:(prove_integer) (fun i => _ * Product _ b _)
      (fun i => d i * Product a (i - 1) (f x) * Product (i + 1) (b - 1) (f x) * f x b)).
    + unfold Sum. induction (range_length a (b - 1)); simpl; [|rewrite <- IHn]; ring.
    + intros i ? ? ?. rewrite (Product_last (i + 1) b); prove_integer; lra.
Qed.

Lemma derivative_if P f x d : has_derivative f x d -> forall g e, has_derivative g x e ->
  has_derivative (fun y => if_then_else P (f y) (g y)) x (if_then_else P d e).
Proof. unfold if_then_else. now destruct (ClassicalDedekindReals.sig_not_dec P). Qed.

Lemma nearby_forall_in a : integer a -> forall b, integer b -> forall (x : R) (P : R -> R -> Prop),
  forall_in a b (fun i => locally x (fun y : R => P y i)) -> locally x (fun y : R => forall_in a b (P y)).
Proof.
  intros A b B x P. induct_range a b A B; intro H.
  - apply filter_forall. intros y i ? ? ?. exfalso. lra.
  - generalize (filter_and _ _ (IH (forall_in_init _ _ _ H)) (H b B nonempty (Rle_refl b))).
    apply filter_imp. intros y [K L] i I ? [M| ->]; auto. apply integer_less in M; auto. apply K; auto; lra.
Qed.

Lemma integer_from_floor x : has_sign Zero (x - floor x) -> integer x.
Proof. apply integer_as_floor. Qed.

Lemma not_integer x : has_sign Positive (x - floor x) -> ~ integer x.
Proof. rewrite integer_as_floor, !related_zero. simpl. lra. Qed.

Lemma derivative_branches (P : R -> Prop) f x d : has_derivative f x d -> forall g e, has_derivative g x e ->
  locally x P \/ locally x (fun y : R => ~ P y) \/ (f x = g x /\ d = e) ->
  has_derivative (fun y => if_then_else (P y) (f y) (g y)) x (if_then_else (P x) d e).
Proof.
  intros F g e G [H|[H|[E <-]]].
  - rewrite if_true by now apply locally_singleton. apply (derivative_nearby _ _ _ _ F).
    revert H. apply filter_imp. intro. apply if_true.
  - rewrite if_false by apply (locally_singleton _ _ H). apply (derivative_nearby _ _ _ _ G).
    revert H. apply filter_imp. intro. apply if_false.
  - rewrite if_same. intros r L. destruct (F r L) as [a A], (G r L) as [b B].
    exists (mkposreal _ (Rmin_stable_in_posreal a b)). intros h N K. apply Rmin_Rgt in K. destruct K.
    rewrite <- E, if_same in *. destruct (classic (P (x + h))); [rewrite if_true | rewrite if_false]; auto.
Qed.

Lemma abs_as_if (f : R -> R) u : f (Rabs u) = if_then_else (has_sign Positive u) (f u) (f (- u)).
Proof.
  destruct (Rlt_le_dec 0 u); [rewrite if_true, Rabs_right | rewrite if_false, Rabs_left1];
  rewrite ?related_zero; simpl; auto; lra.
Qed.

Lemma derivative_recurrence a : integer a -> forall n, integer n ->
  forall (step : R -> R -> R -> R) (slope : R -> R -> R) first x d, has_derivative first x d ->
  forall_in a (n - 1) (fun t => everywhere (fun e =>
    has_derivative (fun y => recurrence t a (step y) (first y)) x e ->
    has_derivative (fun y => step y t (recurrence t a (step y) (first y))) x (slope t e))) ->
  has_derivative (fun y => recurrence n a (step y) (first y)) x (recurrence n a slope d).
Proof.
  intros A n N step slope first x d F. revert n N. refine (range_induction (a + 1) _ _ _ _); prove_integer.
  - intros n N L _. unfold recurrence. now rewrite range_length_empty by lra.
  - intros n N L IH H. assert (S : has_sign Nonnegative (n - 1 - a)) by (apply related_zero; simpl; lra).
    rewrite recurrence_step by auto.
    apply derivative_nearby with (fun y => step y (n - 1) (recurrence (n - 1) a (step y) (first y)));
    [|apply filter_forall; intro; now apply recurrence_step]. apply H, IH, forall_in_init, H; prove_integer; lra.
Qed.
